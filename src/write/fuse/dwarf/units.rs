//! The entries of .debug_info and .debug_types, and what can only be read through them: lists of
//! ranges and of locations, expressions, and .debug_addr.

use gimli::{
    AttributeValue as Value, Dwarf, Encoding, Operation, Reader, SectionId, Unit, UnitHeader,
    constants as dw,
};

use super::mover::{Failure, Input, Kind, Moved, Mover};
use crate::write::fuse::DwarfCause;

const BASE_SELECTION: u64 = u64::MAX;
/// GCC's `-gvariable-location-views=incompat5`.
const LLE_VIEW_PAIR: u8 = 9;

/// What the units say of .debug_addr.
#[derive(Default)]
struct Addresses {
    /// Where each table starts, and where its first entry does.
    tables: Vec<(usize, usize)>,
    /// Entries that hold the offset of a thread-local variable.
    thread_local: Vec<usize>,
}

struct Walk<'a, 'w> {
    mover: &'w mut Mover<'a>,
    addresses: &'w mut Addresses,
    dwarf: &'w Dwarf<Input<'a>>,
    unit: &'w Unit<Input<'a>>,
    encoding: Encoding,
    /// The section that the unit lies in.
    home: Kind,
    /// Whether its lists of before DWARF 5 count from a base that moves.
    has_base: bool,
}

pub(super) fn adjust(mover: &mut Mover) -> Result<(), Failure> {
    let mut addresses = Addresses::default();
    for kind in [Kind::Info, Kind::Types] {
        units(mover, kind, &mut addresses).map_err(|cause| Failure(kind, cause))?;
    }
    address_tables(mover, addresses).map_err(|cause| Failure(Kind::Addr, cause))?;
    selections(mover).map_err(|cause| Failure(Kind::Ranges, cause))
}

fn units(mover: &mut Mover, home: Kind, addresses: &mut Addresses) -> Moved {
    let dwarf = Dwarf::load(|id: SectionId| {
        let kind = Kind::ALL.into_iter().find(|kind| kind.name() == id.name());
        Moved::Ok(kind.map(|kind| mover.section(kind)).unwrap_or_default())
    })?;
    let (mut info, mut types) = (dwarf.units(), dwarf.type_units());
    let mut next = || match home {
        Kind::Info => info.next(),
        _ => types.next(),
    };
    while let Some(header) = next()? {
        if header.address_size() != 8 {
            return Err(DwarfCause::Unknown);
        }
        abbreviations(mover, home, &header)?;
        let unit = dwarf.unit(header)?;
        let mut walk = Walk {
            has_base: mover.is_live(unit.low_pc),
            mover,
            addresses,
            dwarf: &dwarf,
            unit: &unit,
            encoding: unit.encoding(),
            home,
        };
        walk.entries()?;
    }
    Ok(())
}

fn abbreviations(mover: &mut Mover, home: Kind, header: &UnitHeader<Input>) -> Moved {
    let format = header.format();
    let before = if header.version() >= 5 { 4 } else { 2 };
    let at = header.offset().0 + usize::from(format.initial_length_size()) + before;
    let mut field = mover.at(home, at)?;
    mover.offset(home, &mut field, format.word_size(), Kind::Abbrev)
}

fn address_tables(mover: &mut Mover, mut addresses: Addresses) -> Moved {
    addresses.tables.sort_unstable();
    addresses.tables.dedup();
    let starts = addresses.tables.iter().skip(1).map(|table| table.0);
    let ends = starts.chain([mover.section(Kind::Addr).len()]);
    let mut done = 0;
    for (&(start, first), end) in addresses.tables.iter().zip(ends) {
        // Go has one table, and each unit's base points into it.
        if first < done {
            continue;
        }
        let mut entries = mover.at(Kind::Addr, first)?;
        let mut size = end.saturating_sub(first);
        if start < first {
            let (length, _) = mover.at(Kind::Addr, start)?.read_initial_length()?;
            size = length.saturating_sub(4);
        }
        done = first.saturating_add(size);
        for _ in 0..size / 8 {
            mover.address(Kind::Addr, &mut entries)?;
        }
    }
    for at in addresses.thread_local {
        mover.add(Kind::Addr, &mut mover.at(Kind::Addr, at)?, 8, mover.tls)?;
    }
    Ok(())
}

/// The new bases in .debug_ranges, also those of lists that only a .dwo file refers to.
fn selections(mover: &mut Mover) -> Moved {
    let mut input = mover.section(Kind::Ranges);
    while input.len() >= 16 {
        if input.read_u64()? == BASE_SELECTION {
            mover.address(Kind::Ranges, &mut input)?;
        } else {
            input.skip(8)?;
        }
    }
    Ok(())
}

impl<'a> Walk<'a, '_> {
    fn entries(&mut self) -> Moved {
        let unit = self.unit;
        let start = unit.header.offset().0;
        // A unit of many ranges has the base 0, and that is no mark of the linker's. Where we can
        // adjust its lists instead we do, since their entries may be such marks.
        let root = unit.entry(unit.header.root_offset());
        let mut is_base = root.is_ok_and(|root| root.has_attr(dw::DW_AT_ranges))
            && (self.encoding.version >= 5 || unit.dwo_id.is_some());
        self.has_base |= is_base;
        let mut entries = unit.entries_raw(None)?;
        while !entries.is_empty() {
            let Some(abbreviation) = entries.read_abbreviation()? else {
                continue;
            };
            let mut low_pc = None;
            for &specification in abbreviation.attributes() {
                let attribute = entries.read_attribute_inline(specification)?;
                let end = start + entries.next_offset().0;
                let Value::Addr(address) = attribute.raw_value() else {
                    self.attribute(attribute.name(), attribute.value(), end)?;
                    continue;
                };
                let shift = match (attribute.name(), low_pc) {
                    (dw::DW_AT_low_pc, _) if is_base && address == 0 => self.mover.shift,
                    (dw::DW_AT_high_pc, Some(low_pc)) => self.mover.shift_for(low_pc),
                    _ => self.mover.shift_for(address),
                };
                if attribute.name() == dw::DW_AT_low_pc {
                    low_pc = Some(address);
                }
                let mut field = self.mover.at(self.home, end - 8)?;
                self.mover.add(self.home, &mut field, 8, shift)?;
            }
            is_base = false;
        }
        Ok(())
    }

    /// `end` is the offset just after its value.
    fn attribute(&mut self, name: dw::DwAt, value: Value<Input<'a>>, end: usize) -> Moved {
        let (ranges, locations) = match self.encoding.version {
            ..5 => (Kind::Ranges, Kind::Loc),
            _ => (Kind::RngLists, Kind::LocLists),
        };
        let mut width = self.encoding.format.word_size();
        let into = match value {
            Value::DebugStrRef(_) => Kind::Str,
            Value::DebugLineStrRef(_) => Kind::LineStr,
            Value::DebugLineRef(_) => Kind::Line,
            Value::DebugMacinfoRef(_) => Kind::Macinfo,
            Value::DebugMacroRef(_) => Kind::Macro,
            Value::DebugStrOffsetsBase(_) => Kind::StrOffsets,
            Value::DebugRngListsBase(_) => ranges,
            Value::DebugLocListsBase(_) => locations,
            Value::DebugInfoRef(_) => {
                width = self.reference_width();
                Kind::Info
            }
            Value::DebugAddrBase(base) => {
                let header = match self.encoding.version {
                    ..5 => 0,
                    _ => usize::from(self.encoding.format.initial_length_size()) + 4,
                };
                self.addresses
                    .tables
                    .push((base.0.saturating_sub(header), base.0));
                Kind::Addr
            }
            Value::RangeListsRef(offset) => self.list(ranges, offset.0).map(|()| ranges)?,
            Value::LocationListsRef(offset) => {
                self.list(locations, offset.0).map(|()| locations)?
            }
            Value::DebugRngListsIndex(index) => {
                return self.list(ranges, self.dwarf.ranges_offset(self.unit, index)?.0);
            }
            Value::DebugLocListsIndex(index) => {
                return self.list(locations, self.dwarf.locations_offset(self.unit, index)?.0);
            }
            Value::Exprloc(expression) => return self.expression(self.home, expression.0),
            Value::Block(block) if is_about_a_call(name) => {
                return self.expression(self.home, block);
            }
            // DWARF 3 has no form for offsets.
            Value::SecOffset(_) | Value::Data4(_) if name == dw::DW_AT_GNU_locviews => locations,
            Value::SecOffset(_) | Value::Data4(_) if name == dw::DW_AT_GNU_macros => Kind::Macro,
            Value::SecOffset(_) if name == dw::DW_AT_GNU_pubnames => Kind::GnuPubNames,
            Value::SecOffset(_) if name == dw::DW_AT_GNU_pubtypes => Kind::GnuPubTypes,
            Value::SecOffset(_) => return Err(DwarfCause::Unknown),
            _ => return Ok(()),
        };
        let mut field = self.mover.at(self.home, end.saturating_sub(width.into()))?;
        self.mover.offset(self.home, &mut field, width, into)
    }

    fn reference_width(&self) -> u8 {
        match self.encoding.version {
            2 => 8,
            _ => self.encoding.format.word_size(),
        }
    }

    fn list(&mut self, kind: Kind, offset: usize) -> Moved {
        let input = self.mover.at(kind, offset)?;
        match kind {
            Kind::Ranges | Kind::Loc => self.pairs(kind, input),
            _ => self.tagged(kind, input),
        }
    }

    /// A list of before DWARF 5.
    fn pairs(&mut self, kind: Kind, mut input: Input<'a>) -> Moved {
        let mut has_base = self.has_base;
        loop {
            let mut pair = input;
            match (input.read_u64()?, input.read_u64()?) {
                (0, 0) => return Ok(()),
                (BASE_SELECTION, base) => {
                    pair.skip(8)?;
                    self.mover.address(kind, &mut pair)?;
                    has_base = base != 0;
                    continue;
                }
                _ if has_base => {}
                _ => self.mover.range(kind, &mut pair)?,
            }
            if kind == Kind::Loc {
                let size = input.read_u16()?;
                self.expression(kind, input.split(size.into())?)?;
            }
        }
    }

    fn tagged(&mut self, kind: Kind, mut input: Input<'a>) -> Moved {
        loop {
            // Lists of ranges have the same entries, less the default location.
            let tag = match input.read_u8()? {
                tag @ 5.. if kind == Kind::RngLists => tag.saturating_add(1),
                tag => tag,
            };
            match dw::DwLle(tag) {
                dw::DW_LLE_end_of_list => return Ok(()),
                dw::DW_LLE_base_addressx => input.skip_leb128()?,
                dw::DW_LLE_base_address => _ = self.mover.address(kind, &mut input)?,
                dw::DW_LLE_default_location => {}
                dw::DW_LLE_start_end => self.mover.range(kind, &mut input)?,
                dw::DW_LLE_start_length => {
                    self.mover.address(kind, &mut input)?;
                    input.skip_leb128()?;
                }
                dw::DW_LLE_startx_endx
                | dw::DW_LLE_startx_length
                | dw::DW_LLE_offset_pair
                | dw::DwLle(LLE_VIEW_PAIR) => {
                    input.skip_leb128()?;
                    input.skip_leb128()?;
                }
                _ => return Err(DwarfCause::Unknown),
            }
            let is_bare = matches!(
                dw::DwLle(tag),
                dw::DW_LLE_base_addressx | dw::DW_LLE_base_address | dw::DwLle(LLE_VIEW_PAIR)
            );
            if kind == Kind::LocLists && !is_bare {
                let size = input.read_uleb128()?;
                self.expression(kind, input.split(size as usize)?)?;
            }
        }
    }

    fn expression(&mut self, kind: Kind, mut input: Input<'a>) -> Moved {
        let is_tls = |opcode| {
            matches!(
                opcode,
                dw::DW_OP_form_tls_address | dw::DW_OP_GNU_push_tls_address
            )
        };
        let (mut follows_offset, mut follows_bare_tls) = (false, false);
        while !input.is_empty() {
            let mut operand = input;
            let opcode = dw::DwOp(operand.read_u8()?);
            let operation = Operation::parse(&mut input, self.encoding)?;
            let next = input.first().map(|&next| dw::DwOp(next));
            let is_offset = matches!(
                opcode,
                dw::DW_OP_const4u | dw::DW_OP_const8u | dw::DW_OP_addr
            ) || matches!(
                operation,
                Operation::AddressIndex { .. } | Operation::ConstantIndex { .. }
            );
            // In a list of locations, GCC may write the offset after the operation that takes it.
            let is_thread_local = is_offset && (follows_bare_tls || next.is_some_and(is_tls));
            follows_bare_tls = is_tls(opcode) && !follows_offset;
            follows_offset = is_offset;
            if follows_bare_tls && next != Some(dw::DW_OP_const8u) {
                return Err(DwarfCause::Unknown);
            }
            let width = self.reference_width();
            let mover = &mut *self.mover;
            match operation {
                Operation::AddressIndex { index } | Operation::ConstantIndex { index }
                    if is_thread_local =>
                {
                    let entry = index
                        .0
                        .saturating_mul(8)
                        .saturating_add(self.unit.addr_base.0);
                    self.addresses.thread_local.push(entry);
                }
                _ if is_thread_local => {
                    let width = if opcode == dw::DW_OP_const4u { 4 } else { 8 };
                    mover.add(kind, &mut operand, width, mover.tls)?;
                }
                Operation::Address { .. } => _ = mover.address(kind, &mut operand)?,
                Operation::ImplicitPointer { .. } => {
                    mover.offset(kind, &mut operand, width, Kind::Info)?
                }
                Operation::VariableValue { .. }
                | Operation::Call {
                    offset: gimli::DieReference::DebugInfoRef(_),
                } => {
                    let width = self.encoding.format.word_size();
                    mover.offset(kind, &mut operand, width, Kind::Info)?;
                }
                // Its operand is an expression that ends where the next operation starts.
                Operation::EntryValue { .. } => {
                    operand.skip_leb128()?;
                    input = operand;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// GCC's attributes for call sites, whose expressions are plain blocks in DWARF 3.
fn is_about_a_call(name: dw::DwAt) -> bool {
    (dw::DW_AT_GNU_call_site_value..=dw::DW_AT_GNU_call_site_target_clobbered).contains(&name)
}

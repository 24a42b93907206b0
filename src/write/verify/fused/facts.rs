//! Debug information as a run of facts, read through gimli as a debugger would read it. Each fact
//! says how it has to change when its part moves.

use foldhash::HashSet;
use gimli::{
    AttributeValue as Value, DieReference, Dwarf, EndianSlice, LineInstruction, LittleEndian,
    MacroEntry, MacroString, Operation, RawLocListEntry as Location, RawRngListEntry as Range,
    Result, SectionId as Id, UnitHeader, UnitRef, UnwindSection, constants as dw,
};

pub(super) type Bytes<'a> = EndianSlice<'a, LittleEndian>;

#[derive(PartialEq)]
pub(super) enum Fact<'a> {
    Address(u64),
    /// The address 0 of a unit, and whether anything counts from it that cannot move by itself.
    ZeroBase(bool),
    /// An entry of a list of before DWARF 5.
    FromBase {
        base: u64,
        offset: u64,
    },
    ThreadLocal(u64),
    Offset(Id, usize),
    // These stay as they are.
    Number(u64),
    Value(Value<Bytes<'a>>),
    Operation(Operation<Bytes<'a>>),
    Line(LineInstruction<Bytes<'a>>),
}

pub(super) type Facts<'a> = Vec<Fact<'a>>;

struct Reading<'a, 'u> {
    unit: UnitRef<'u, Bytes<'a>>,
    facts: Facts<'a>,
    seen_macros: &'u mut HashSet<usize>,
}

pub(super) fn of_unit<'a>(
    dwarf: &Dwarf<Bytes<'a>>,
    header: UnitHeader<Bytes<'a>>,
    seen_macros: &mut HashSet<usize>,
) -> Result<Facts<'a>> {
    let facts = vec![Fact::Offset(
        Id::DebugAbbrev,
        header.debug_abbrev_offset().0,
    )];
    let unit = dwarf.unit(header)?;
    let mut reading = Reading {
        unit: unit.unit_ref(dwarf),
        facts,
        seen_macros,
    };
    let mut entries = unit.entries();
    while let Some(entry) = entries.next_dfs()? {
        reading.facts.push(Fact::Number(entry.tag().0.into()));
        let low_pc = entry.attr_value_raw(dw::DW_AT_low_pc);
        for attribute in entry.attrs() {
            let fact = match (attribute.name(), attribute.value(), low_pc) {
                (dw::DW_AT_low_pc, Value::Addr(0), _) if entry.offset() == header.root_offset() => {
                    let is_fixed = header.version() >= 5 || unit.dwo_id.is_some();
                    Fact::ZeroBase(is_fixed && entry.has_attr(dw::DW_AT_ranges))
                }
                (dw::DW_AT_high_pc, Value::Addr(end), Some(Value::Addr(start))) => {
                    length(start, end)
                }
                (name, value, _) => reading.attribute(name, value)?,
            };
            reading.facts.push(fact);
        }
    }
    reading.lines()?;
    Ok(reading.facts)
}

fn length<'a>(start: u64, end: u64) -> Fact<'a> {
    Fact::Number(end.wrapping_sub(start))
}

impl<'a> Reading<'a, '_> {
    fn attribute(&mut self, name: dw::DwAt, value: Value<Bytes<'a>>) -> Result<Fact<'a>> {
        let unit = self.unit;
        let (ranges, locations) = if unit.header.version() >= 5 {
            (Id::DebugRngLists, Id::DebugLocLists)
        } else {
            (Id::DebugRanges, Id::DebugLoc)
        };
        if let Some(offset) = unit.attr_ranges_offset(value)? {
            self.ranges(offset)?;
            return Ok(Fact::Offset(ranges, offset.0));
        }
        if let Some(offset) = unit.attr_locations_offset(value)? {
            self.locations(offset)?;
            return Ok(Fact::Offset(locations, offset.0));
        }
        if let Some(address) = unit.attr_address(value)? {
            return Ok(Fact::Address(address));
        }
        let offset = match value {
            Value::SecOffset(offset) => Some(offset),
            Value::Data4(offset) => Some(offset as usize),
            Value::DebugMacroRef(offset) => Some(offset.0),
            _ => None,
        };
        Ok(match (name, offset, value) {
            (dw::DW_AT_GNU_locviews, Some(offset), _) => Fact::Offset(locations, offset),
            (dw::DW_AT_GNU_pubnames, Some(offset), _) => Fact::Offset(Id::DebugGnuPubNames, offset),
            (dw::DW_AT_GNU_pubtypes, Some(offset), _) => Fact::Offset(Id::DebugGnuPubTypes, offset),
            (dw::DW_AT_macros | dw::DW_AT_GNU_macros, Some(offset), _) => {
                self.macros(offset)?;
                Fact::Offset(Id::DebugMacro, offset)
            }
            (.., Value::Exprloc(gimli::Expression(bytes))) => self.expression(bytes)?,
            (
                dw::DW_AT_GNU_call_site_value
                | dw::DW_AT_GNU_call_site_data_value
                | dw::DW_AT_GNU_call_site_target
                | dw::DW_AT_GNU_call_site_target_clobbered,
                _,
                Value::Block(bytes),
            ) => self.expression(bytes)?,
            (.., Value::DebugInfoRef(offset)) => Fact::Offset(Id::DebugInfo, offset.0),
            (.., Value::DebugLineRef(offset)) => Fact::Offset(Id::DebugLine, offset.0),
            (.., Value::DebugMacinfoRef(offset)) => Fact::Offset(Id::DebugMacinfo, offset.0),
            (.., Value::DebugAddrBase(base)) => Fact::Offset(Id::DebugAddr, base.0),
            (.., Value::DebugStrOffsetsBase(base)) => Fact::Offset(Id::DebugStrOffsets, base.0),
            (.., Value::DebugRngListsBase(base)) => Fact::Offset(ranges, base.0),
            (.., Value::DebugLocListsBase(base)) => Fact::Offset(locations, base.0),
            _ => self.text(value)?,
        })
    }

    fn text(&self, value: Value<Bytes<'a>>) -> Result<Fact<'a>> {
        Ok(match value {
            Value::DebugStrRef(offset) => Fact::Offset(Id::DebugStr, offset.0),
            Value::DebugStrOffsetsIndex(index) => {
                Fact::Offset(Id::DebugStr, self.unit.string_offset(index)?.0)
            }
            Value::DebugLineStrRef(offset) => Fact::Offset(Id::DebugLineStr, offset.0),
            _ => Fact::Value(value),
        })
    }

    /// Returns its size.
    fn expression(&mut self, bytes: Bytes<'a>) -> Result<Fact<'a>> {
        // The operand of an entry value is an expression too.
        let mut pending = vec![bytes];
        let mut follows_offset = false;
        while let Some(rest) = pending.last_mut() {
            if rest.is_empty() {
                pending.pop();
                continue;
            }
            let size = rest.len();
            let operation = Operation::parse(rest, self.unit.encoding())?;
            let is_wide = size - rest.len() > 4;
            let fact = match operation {
                Operation::Address { address } => Fact::Address(address),
                Operation::AddressIndex { index } | Operation::ConstantIndex { index } => {
                    Fact::Address(self.unit.address(index)?)
                }
                Operation::UnsignedConstant { value } => Fact::Number(value),
                Operation::ImplicitPointer { value: offset, .. }
                | Operation::VariableValue { offset }
                | Operation::Call {
                    offset: DieReference::DebugInfoRef(offset),
                } => Fact::Offset(Id::DebugInfo, offset.0),
                Operation::EntryValue { expression } => {
                    pending.push(expression);
                    continue;
                }
                // GCC may swap the two.
                Operation::TLS if !follows_offset => {
                    match Operation::parse(rest, self.unit.encoding())? {
                        Operation::UnsignedConstant { value } => Fact::ThreadLocal(value),
                        other => Fact::Operation(other),
                    }
                }
                Operation::TLS => match self.facts.pop() {
                    Some(Fact::Address(offset) | Fact::Number(offset)) => Fact::ThreadLocal(offset),
                    _ => Fact::Operation(operation),
                },
                _ => Fact::Operation(operation),
            };
            follows_offset =
                matches!(fact, Fact::Address(_)) || is_wide && matches!(fact, Fact::Number(_));
            self.facts.push(fact);
        }
        Ok(Fact::Number(bytes.len() as u64))
    }

    fn ranges(&mut self, offset: gimli::RangeListsOffset) -> Result<()> {
        let mut base = self.unit.low_pc;
        let mut list = self.unit.raw_ranges(offset)?;
        while let Some(entry) = list.next()? {
            self.range(entry, &mut base)?;
        }
        Ok(())
    }

    fn range(&mut self, entry: Range<usize>, base: &mut u64) -> Result<()> {
        let unit = self.unit;
        self.facts.extend(match entry {
            Range::AddressOrOffsetPair { begin, end } => [
                Fact::FromBase {
                    base: *base,
                    offset: begin,
                },
                length(begin, end),
            ],
            Range::BaseAddress { addr } => {
                *base = addr;
                [Fact::Address(addr), Fact::Number(0)]
            }
            Range::BaseAddressx { addr } => [Fact::Address(unit.address(addr)?), Fact::Number(0)],
            Range::StartxEndx { begin, end } => [
                Fact::Address(unit.address(begin)?),
                Fact::Address(unit.address(end)?),
            ],
            Range::StartxLength { begin, length } => {
                [Fact::Address(unit.address(begin)?), Fact::Number(length)]
            }
            Range::OffsetPair { begin, end } => [Fact::Number(begin), Fact::Number(end)],
            Range::StartEnd { begin, end } => [Fact::Address(begin), length(begin, end)],
            Range::StartLength { begin, length } => [Fact::Address(begin), Fact::Number(length)],
        });
        Ok(())
    }

    fn locations(&mut self, offset: gimli::LocationListsOffset) -> Result<()> {
        let mut base = self.unit.low_pc;
        let mut list = self.unit.raw_locations(offset)?;
        while let Some(entry) = list.next()? {
            let (range, data) = match entry {
                Location::BaseAddress { addr } => (Range::BaseAddress { addr }, None),
                Location::BaseAddressx { addr } => (Range::BaseAddressx { addr }, None),
                Location::DefaultLocation { data } => {
                    (Range::OffsetPair { begin: 0, end: 0 }, Some(data))
                }
                Location::AddressOrOffsetPair { begin, end, data } => {
                    (Range::AddressOrOffsetPair { begin, end }, Some(data))
                }
                Location::StartxEndx { begin, end, data } => {
                    (Range::StartxEndx { begin, end }, Some(data))
                }
                Location::StartxLength {
                    begin,
                    length,
                    data,
                } => (Range::StartxLength { begin, length }, Some(data)),
                Location::OffsetPair { begin, end, data } => {
                    (Range::OffsetPair { begin, end }, Some(data))
                }
                Location::StartEnd { begin, end, data } => {
                    (Range::StartEnd { begin, end }, Some(data))
                }
                Location::StartLength {
                    begin,
                    length,
                    data,
                } => (Range::StartLength { begin, length }, Some(data)),
            };
            self.range(range, &mut base)?;
            if let Some(data) = data {
                let size = self.expression(data.0)?;
                self.facts.push(size);
            }
        }
        Ok(())
    }

    fn macros(&mut self, offset: usize) -> Result<()> {
        let mut pending = vec![offset];
        while let Some(offset) = pending.pop() {
            if !self.seen_macros.insert(offset) {
                continue;
            }
            let mut entries = self.unit.macros(gimli::DebugMacroOffset(offset))?;
            while let Some(entry) = entries.next()? {
                match entry {
                    MacroEntry::Define {
                        text: MacroString::StringPointer(text),
                        ..
                    }
                    | MacroEntry::Undef {
                        name: MacroString::StringPointer(text),
                        ..
                    } => {
                        self.facts.push(Fact::Offset(Id::DebugStr, text.0));
                    }
                    MacroEntry::Import { offset } => {
                        self.facts.push(Fact::Offset(Id::DebugMacro, offset.0));
                        pending.push(offset.0);
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn lines(&mut self) -> Result<()> {
        let Some(program) = &self.unit.unit.line_program else {
            return Ok(());
        };
        let header = program.header();
        let files = header.file_names().iter().map(|file| file.path_name());
        for path in files.chain(header.include_directories().iter().copied()) {
            self.facts.push(self.text(path)?);
        }
        let mut instructions = header.instructions();
        while let Some(instruction) = instructions.next_instruction(header)? {
            self.facts.push(match instruction {
                LineInstruction::SetAddress(address) => Fact::Address(address),
                _ => Fact::Line(instruction),
            });
        }
        Ok(())
    }
}

/// The sections that no unit refers to.
pub(super) const TABLES: [Id; 7] = [
    Id::DebugAranges,
    Id::DebugFrame,
    Id::DebugNames,
    Id::DebugPubNames,
    Id::DebugPubTypes,
    Id::DebugGnuPubNames,
    Id::DebugGnuPubTypes,
];

pub(super) fn of_table(id: Id, bytes: Bytes) -> Result<Facts> {
    let mut facts = Vec::new();
    match id {
        Id::DebugAranges => {
            let mut sets = gimli::DebugAranges::from(bytes).headers();
            while let Some(set) = sets.next()? {
                facts.push(Fact::Offset(Id::DebugInfo, set.debug_info_offset().0));
                let mut ranges = set.entries();
                while let Some(range) = ranges.next_raw()? {
                    facts.extend([Fact::Address(range.address()), Fact::Number(range.length())]);
                }
            }
        }
        Id::DebugFrame => {
            let mut frames = gimli::DebugFrame::from(bytes);
            frames.set_address_size(8);
            let bases = gimli::BaseAddresses::default();
            let mut entries = frames.entries(&bases);
            while let Some(entry) = entries.next()? {
                if let gimli::CieOrFde::Fde(partial) = entry {
                    let function = partial.parse(UnwindSection::cie_from_offset)?;
                    facts.push(Fact::Offset(id, function.cie().offset()));
                    facts.push(Fact::Address(function.initial_address()));
                }
            }
        }
        Id::DebugNames => {
            let mut headers = gimli::DebugNames::from(bytes).headers();
            while let Some(header) = headers.next()? {
                let index = header.index()?;
                for unit in 0..index.compile_unit_count() {
                    facts.push(Fact::Offset(Id::DebugInfo, index.compile_unit(unit)?.0));
                }
                for unit in 0..index.local_type_unit_count() {
                    facts.push(Fact::Offset(Id::DebugInfo, index.local_type_unit(unit)?.0));
                }
                for name in index.names() {
                    facts.push(Fact::Offset(
                        Id::DebugStr,
                        index.name_string_offset(name)?.0,
                    ));
                }
            }
        }
        // The four kinds of public names have one header.
        _ => {
            let mut sets = gimli::DebugPubNames::from(bytes).sets();
            while let Some(set) = sets.next()? {
                facts.push(Fact::Offset(Id::DebugInfo, set.unit_header_offset().0));
            }
        }
    }
    Ok(facts)
}

/// The units and the ranges of a .gdb_index.
pub(super) fn of_gdb_index(bytes: &[u8]) -> Option<[Facts<'static>; 2]> {
    let start =
        |area: usize| Some(u32::from_le_bytes(*bytes.get(4 * area..)?.first_chunk()?) as usize);
    let firsts = |area: usize, size: usize| {
        let rows = bytes.get(start(area)?..start(area + 1)?)?.chunks(size);
        Some(rows.filter_map(|row| Some(u64::from_le_bytes(*row.first_chunk()?))))
    };
    let units = firsts(1, 16)?.map(|offset| Fact::Offset(Id::DebugInfo, offset as usize));
    Some([units.collect(), firsts(3, 20)?.map(Fact::Address).collect()])
}

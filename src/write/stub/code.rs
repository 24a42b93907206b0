//! A very small language, in which the stub's logic is written once for both processors.
//!
//! Every value is a 64-bit word, and every variable has a place in the frame. An expression becomes `Step`s of a
//! machine with one accumulator, and `cpu/` gives each step its few instructions. That is slow code, but it runs only
//! at a first call, beside a `dlopen`.

use std::ops::{Add, BitAnd, BitOr, Mul, Shr, Sub};

/// Something whose address is known once the file is laid out.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Place {
    /// Read-only bytes, with a NUL after them.
    Bytes(Vec<u8>),
    /// An offset in .bss.
    State(u64),
    /// The GOT's word for a function.
    Import(&'static str),
    Routine(&'static str),
    /// The exported functions, their slots and their records: three tables in one order.
    Entries,
    Slots,
    Records,
}

#[derive(Clone, Copy)]
pub enum Width {
    Byte,
    Half,
    Int,
    /// Loads acquire and stores release, so a word can publish what was written before it.
    Word,
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Shr,
    Equal,
    /// Unsigned.
    Below,
}

/// The stub asks the kernel itself where libc's function would be a cancellation point, or is newer than glibc 2.17.
#[derive(Clone, Copy)]
pub enum Syscall {
    Close,
    Getcwd,
    Lseek,
    MemfdCreate,
    Mprotect,
    Nanosleep,
    Openat,
    Pread,
    Pwrite,
    Unlinkat,
}

/// A word of the frame, by its offset.
#[derive(Clone, Copy)]
pub struct Local(pub u32);

#[derive(Clone, Copy)]
pub struct Label(pub usize);

/// "It" is the accumulator.
#[derive(Clone)]
pub enum Step {
    Number(i64),
    Address(Place),
    AddressOf(Local),
    ThreadPointer,
    Get(Local),
    Set(Local),
    /// From the address in it.
    Load(Width),
    /// It goes to the address in the local.
    Store(Width, Local),
    /// It is the left operand.
    Apply(Operator, Local),
    /// Atomically stores it at the address in the local, if 0 is there. It becomes what was there.
    Claim(Local),
    /// Calls the address in it.
    Call(Vec<Local>),
    Syscall(Syscall, Vec<Local>),
    Mark(Label),
    Jump(Label),
    JumpIfZero(Label),
}

#[derive(Clone)]
pub enum Value {
    Simple(Step),
    Load(Width, Box<Value>),
    Apply(Operator, Box<[Value; 2]>),
    Claim(Box<[Value; 2]>),
    Call(Box<Value>, Vec<Value>),
    Syscall(Syscall, Vec<Value>),
    /// The first unless it is 0, and else the second, which is not computed otherwise.
    Otherwise(Box<[Value; 2]>),
}

/// A function with the C calling convention. It returns the accumulator.
pub struct Routine {
    pub name: &'static str,
    /// They are the first locals.
    pub arguments: usize,
    pub frame_size: u32,
    /// How much of the frame is taken. What a statement or a block has reserved is free again after it.
    in_use: u32,
    pub labels: usize,
    pub steps: Vec<Step>,
}

const END: Label = Label(0);

impl Routine {
    pub fn new<const N: usize>(
        name: &'static str,
        body: impl FnOnce(&mut Self, [Local; N]),
    ) -> Self {
        let mut routine = Self {
            name,
            arguments: N,
            frame_size: 0,
            in_use: 0,
            labels: 1,
            steps: Vec::new(),
        };
        let arguments = std::array::from_fn(|_| routine.reserve(8));
        body(&mut routine, arguments);
        routine.steps.push(Step::Mark(END));
        routine.frame_size = routine.frame_size.next_multiple_of(16);
        assert!(
            routine.frame_size < 4096,
            "{name} could step over a guard page"
        );
        routine
    }

    fn reserve(&mut self, size: u32) -> Local {
        self.in_use += size;
        self.frame_size = self.frame_size.max(self.in_use);
        Local(self.in_use - size)
    }

    fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Computes a value, for its effects.
    pub fn run(&mut self, value: impl Into<Value>) {
        let in_use = self.in_use;
        let step = match value.into() {
            Value::Simple(step) => step,
            Value::Load(width, address) => {
                self.run(*address);
                Step::Load(width)
            }
            Value::Apply(operator, operands) => {
                let [left, right] = *operands;
                let right = self.hold(right);
                self.run(left);
                Step::Apply(operator, right)
            }
            Value::Claim(operands) => {
                let [address, value] = *operands;
                let address = self.hold(address);
                self.run(value);
                Step::Claim(address)
            }
            Value::Call(function, arguments) => {
                let arguments = arguments.into_iter().map(|a| self.hold(a)).collect();
                self.run(*function);
                Step::Call(arguments)
            }
            Value::Syscall(call, arguments) => {
                Step::Syscall(call, arguments.into_iter().map(|a| self.hold(a)).collect())
            }
            Value::Otherwise(choices) => {
                let [first, second] = *choices;
                let (other, done) = (self.label(), self.label());
                self.run(first);
                (self.steps).extend([Step::JumpIfZero(other), Step::Jump(done), Step::Mark(other)]);
                self.run(second);
                Step::Mark(done)
            }
        };
        self.steps.push(step);
        self.in_use = in_use;
    }

    fn hold(&mut self, value: Value) -> Local {
        match value {
            Value::Simple(Step::Get(local)) => local,
            _ => self.var(value),
        }
    }

    pub fn var(&mut self, value: impl Into<Value>) -> Local {
        let local = self.reserve(8);
        self.set(local, value);
        local
    }

    /// The address of so many bytes in the frame.
    pub fn buffer(&mut self, size: u32) -> Local {
        let start = self.reserve(size.next_multiple_of(8));
        self.var(start.address())
    }

    pub fn set(&mut self, local: Local, value: impl Into<Value>) {
        self.run(value);
        self.steps.push(Step::Set(local));
    }

    pub fn store_as(&mut self, width: Width, address: impl Into<Value>, value: impl Into<Value>) {
        let address = self.hold(address.into());
        self.run(value);
        self.steps.push(Step::Store(width, address));
    }

    pub fn store(&mut self, address: impl Into<Value>, value: impl Into<Value>) {
        self.store_as(Width::Word, address, value);
    }

    pub fn ret(&mut self, value: impl Into<Value>) {
        self.run(value);
        self.steps.push(Step::Jump(END));
    }

    pub fn when(&mut self, condition: impl Into<Value>, body: impl FnOnce(&mut Self)) {
        let after = self.label();
        self.run(condition);
        self.steps.push(Step::JumpIfZero(after));
        let in_use = self.in_use;
        body(self);
        self.in_use = in_use;
        self.steps.push(Step::Mark(after));
    }

    pub fn unless(&mut self, condition: impl Into<Value>, body: impl FnOnce(&mut Self)) {
        self.when(not(condition), body);
    }

    pub fn repeat_while(&mut self, condition: impl Into<Value>, body: impl FnOnce(&mut Self)) {
        let again = self.label();
        self.steps.push(Step::Mark(again));
        self.when(condition, |routine| {
            body(routine);
            routine.steps.push(Step::Jump(again));
        });
    }

    /// Runs `body` for `start`, `start + stride` and so on, while that is below `start + size`.
    pub fn each(
        &mut self,
        start: impl Into<Value>,
        size: impl Into<Value>,
        stride: i64,
        body: impl FnOnce(&mut Self, Local),
    ) {
        let at = self.var(start);
        let end = self.var(at + size);
        self.repeat_while(below(at, end), |routine| {
            body(routine, at);
            routine.set(at, at + stride);
        });
    }
}

impl Local {
    pub fn address(self) -> Value {
        Value::Simple(Step::AddressOf(self))
    }
}

/// `call!(function, arguments...)`, with six at most.
macro_rules! call {
    ($function:expr $(, $argument:expr)* $(,)?) => {
        Value::Call(Box::new($function.into()), vec![$($argument.into()),*])
    };
}

/// Fails with a negative number, and leaves `errno` alone.
macro_rules! syscall {
    ($name:ident $(, $argument:expr)* $(,)?) => {
        Value::Syscall(Syscall::$name, vec![$($argument.into()),*])
    };
}
pub(super) use {call, syscall};

macro_rules! loads {
    ($($name:ident $width:ident),*) => {$(
        pub fn $name(address: impl Into<Value>) -> Value {
            Value::Load(Width::$width, Box::new(address.into()))
        }
    )*};
}
loads!(byte Byte, half Half, int Int, word Word);

fn apply(operator: Operator, left: impl Into<Value>, right: impl Into<Value>) -> Value {
    Value::Apply(operator, Box::new([left.into(), right.into()]))
}

pub fn equal(left: impl Into<Value>, right: impl Into<Value>) -> Value {
    apply(Operator::Equal, left, right)
}

pub fn below(left: impl Into<Value>, right: impl Into<Value>) -> Value {
    apply(Operator::Below, left, right)
}

pub fn not(value: impl Into<Value>) -> Value {
    equal(value, 0)
}

pub fn is_negative(value: impl Into<Value>) -> Value {
    value.into() >> 63
}

pub fn either(first: impl Into<Value>, second: impl Into<Value>) -> Value {
    Value::Otherwise(Box::new([first.into(), second.into()]))
}

/// The second is computed only if the first holds.
pub fn both(first: impl Into<Value>, second: impl Into<Value>) -> Value {
    not(either(not(first), not(second)))
}

/// Stores `value` unless another thread has stored one. Gives that one, or else 0.
pub fn claim(address: impl Into<Value>, value: impl Into<Value>) -> Value {
    Value::Claim(Box::new([address.into(), value.into()]))
}

pub fn thread_pointer() -> Value {
    Value::Simple(Step::ThreadPointer)
}

macro_rules! conversions {
    ($($value:ident: $from:ty => $step:expr;)*) => {$(
        impl From<$from> for Value {
            fn from($value: $from) -> Self {
                Self::Simple($step)
            }
        }
    )*};
}
conversions! {
    number: i32 => Step::Number(number.into());
    number: i64 => Step::Number(number);
    number: u64 => Step::Number(number as i64);
    number: usize => Step::Number(number as i64);
    local: Local => Step::Get(local);
    place: Place => Step::Address(place);
    bytes: &[u8] => Step::Address(Place::Bytes(bytes.to_vec()));
    text: &str => Step::Address(Place::Bytes(text.into()));
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident),*) => {$(
        operators!(@for Value, $name $method $operator);
        operators!(@for Local, $name $method $operator);
        operators!(@for Place, $name $method $operator);
    )*};
    (@for $left:ty, $name:ident $method:ident $operator:ident) => {
        impl<Right: Into<Value>> $name<Right> for $left {
            type Output = Value;

            fn $method(self, right: Right) -> Value {
                apply(Operator::$operator, self, right)
            }
        }
    };
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, Shr shr Shr);

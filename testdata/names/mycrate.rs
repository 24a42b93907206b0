//! One export of each shape that Rust mangles differently.

pub struct Plain(pub String);
pub struct Wrapper<T>(pub T);

pub trait Named {
    fn name(&self) -> usize;
}

impl Named for u32 {
    #[inline(never)]
    fn name(&self) -> usize {
        *self as usize
    }
}

impl std::fmt::Display for Plain {
    #[inline(never)]
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl Plain {
    #[inline(never)]
    pub fn length(&self) -> usize {
        self.0.len()
    }
}

impl<T: Clone> Wrapper<T> {
    #[inline(never)]
    pub fn get(&self) -> T {
        self.0.clone()
    }
}

pub mod inner {
    pub static TABLE: [u8; 3] = [1, 2, 3];

    #[inline(never)]
    pub fn helper(text: String) -> u8 {
        let plain = crate::Plain(text);
        crate::Wrapper((plain.length() as u8, &TABLE[..])).get().0
    }
}

#[inline(never)]
pub fn api() -> u8 {
    inner::helper(String::new())
}

//! Warnings and notes: what a command has to say, short of failing.

use std::any::Any;
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::text::Text;

/// A layer's enum of things to say. `report/` gives it `Display`.
pub trait Subject: Any + fmt::Display + fmt::Debug + Send + Sync + RefUnwindSafe {}

impl<T: fmt::Display + fmt::Debug + Send + Sync + RefUnwindSafe + 'static> Subject for T {}

/// In JSON it is one string, `file: sentence`.
#[derive(Debug, Clone)]
pub struct Remark {
    pub file: Option<Text>,
    pub subject: Arc<dyn Subject>,
}

impl Remark {
    pub fn about(file: impl Into<Text>, subject: impl Subject) -> Self {
        Self {
            file: Some(file.into()),
            ..Self::of(subject)
        }
    }

    pub fn of(subject: impl Subject) -> Self {
        Self {
            file: None,
            subject: Arc::new(subject),
        }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}: ")?;
        }
        write!(f, "{}", self.subject)
    }
}

impl serde::Serialize for Remark {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

//! The module of ../module.c, for maturin to build.

use pyo3_ffi::*;

#[link(name = "libkinds.so.1", modifiers = "+verbatim")]
extern "C" {
    fn probe() -> i32;
}

/// # Safety
/// Only Python's import may call it.
#[no_mangle]
pub unsafe extern "C" fn PyInit_native() -> *mut PyObject {
    let definition = PyModuleDef {
        m_base: PyModuleDef_HEAD_INIT,
        m_name: c"native".as_ptr(),
        ..std::mem::zeroed()
    };
    let module = PyModule_Create(Box::leak(Box::new(definition)));
    PyModule_AddIntConstant(module, c"answer".as_ptr(), probe().into());
    module
}

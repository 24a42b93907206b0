// The one function of a library that is linked with a static LLVM. It returns the size of an object file.
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

int host_compile(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();

    LLVMModuleRef module = LLVMModuleCreateWithName("host");
    LLVMTypeRef number = LLVMInt64Type();
    LLVMValueRef square = LLVMAddFunction(module, "square", LLVMFunctionType(number, &number, 1, 0));
    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(square, ""));
    LLVMBuildRet(builder, LLVMBuildMul(builder, LLVMGetParam(square, 0), LLVMGetParam(square, 0), ""));

    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(LLVMGetTargetFromName("x86-64"), "x86_64-linux-gnu", "", "",
                                                           LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMMemoryBufferRef object;
    char *why;
    return LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &why, &object) ? -1 : LLVMGetBufferSize(object);
}

"""The interface to an installed LLVM. No other package needs one."""

// Interception of calls that LLVM's instrumentation does not report. Distributions link libLLVM
// with -Bsymbolic-functions, so a second definition of a symbol would not receive them.

#pragma once

#include "llvm/ADT/DenseMap.h"
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

namespace pmkit {
using namespace llvm;

inline bool setProtection(void *Address, size_t Size, int Protection) {
  uintptr_t Start = uintptr_t(Address) & -uintptr_t(getpagesize());
  return !mprotect((void *)Start, uintptr_t(Address) + Size - Start, Protection);
}

// In the Itanium C++ ABI, a pointer to a member function starts with the function's address or,
// if it is virtual, with its offset in the vtable (plus 1 on x86).
template <typename MemberT> uintptr_t getFirstWord(MemberT Member) {
  uintptr_t Word;
  memcpy(&Word, &Member, sizeof Word);
  return Word;
}

template <typename MemberT> size_t getSlotIndex(MemberT Member) {
  return getFirstWord(Member) / sizeof(void *);
}

inline void **getSlot(const void *Object, size_t Index) { return *(void ***)Object + Index; }

inline DenseMap<void **, void *> &OriginalSlots = *new DenseMap<void **, void *>;

// Replaces a virtual function in the class of Object. Hook takes the object as its first argument.
template <typename HookT> void hookVirtual(const void *Object, size_t Index, HookT *Hook) {
  void **Slot = getSlot(Object, Index);
  if (!OriginalSlots.try_emplace(Slot, *Slot).second)
    return;
  if (!setProtection(Slot, sizeof *Slot, PROT_READ | PROT_WRITE))
    report_fatal_error("pmkit: cannot make a vtable writable", false);
  *Slot = (void *)Hook;
}

template <typename ResultT, typename... ArgTs>
ResultT callOriginal(const void *Object, size_t Index, ArgTs... Args) {
  void *Original = OriginalSlots.lookup(getSlot(Object, Index));
  return ((ResultT(*)(const void *, ArgTs...))Original)(Object, Args...);
}

#if defined(__x86_64__)
constexpr unsigned char JumpCode[] = {0xff, 0x25, 0, 0, 0, 0}; // jmp *0(%rip)
#elif defined(__aarch64__)
constexpr uint32_t JumpCode[] = {0x58000050, 0xd61f0200}; // ldr x16, .+8; br x16
#else
constexpr char JumpCode[1] = {};
#endif

// A function's entry, overwritten with a jump. It is false if the symbol, the architecture or the
// system's policy does not allow that.
class Redirection {
  static constexpr size_t Size = sizeof JumpCode + sizeof(void *);
  char *Entry = nullptr, Saved[Size], Jump[Size];

  bool writeEntry(const char *Code) {
    if (!setProtection(Entry, Size, PROT_READ | PROT_WRITE | PROT_EXEC))
      return false;
    memcpy(Entry, Code, Size);
    setProtection(Entry, Size, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(Entry, Entry + Size);
    return true;
  }

public:
  template <typename HookT> Redirection(const char *Symbol, HookT *Hook) {
    Dl_info Target, Own;
    void *Address = dlsym(RTLD_DEFAULT, Symbol);
    if (sizeof JumpCode == 1 || !Address || !dladdr(Address, &Target) ||
        !dladdr((void *)Hook, &Own) || Target.dli_fbase == Own.dli_fbase)
      return;
    memcpy(Jump, JumpCode, sizeof JumpCode);
    memcpy(Jump + sizeof JumpCode, &Hook, sizeof Hook);
    memcpy(Saved, Entry = (char *)Address, Size);
    if (!writeEntry(Jump))
      Entry = nullptr;
  }

  explicit operator bool() const { return Entry; }
  void setEnabled(bool IsEnabled) { writeEntry(IsEnabled ? Jump : Saved); }
};

// Redirects LLVM's instantiation of a template's Member. Hook can still call this library's own.
template <typename MemberT, typename HookT> bool redirectMember(MemberT Member, HookT *Hook) {
  Dl_info Own;
  return dladdr((void *)getFirstWord(Member), &Own) && Own.dli_sname &&
         Redirection(Own.dli_sname, Hook);
}

} // namespace pmkit

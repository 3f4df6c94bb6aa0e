// What both harnesses share: the pipeline as harness.py writes it, and the module to run it on.
#include <algorithm>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/raw_ostream.h"

using Words = std::vector<std::string>;

// A declaration, or an entry of the pipeline. A flag is a field with one empty word.
struct Spec {
  std::string key;
  std::map<std::string, Words> fields;

  const Words &all(const char *field) { return fields[field]; }
  bool is(const char *field) { return !all(field).empty(); }
  const std::string &one(const char *field) {
    static const std::string none;
    return is(field) ? all(field)[0] : none;
  }
  bool has(const char *field, const std::string &word) {
    return std::count(all(field).begin(), all(field).end(), word);
  }
  bool changes(const Words &names) {
    return is("always_changes") ||
           std::any_of(names.begin(), names.end(), [&](auto &n) { return has("changes", n); });
  }
};

inline std::deque<Spec> declarations, entries;
inline std::map<std::string, size_t> indexOf;

inline Spec &declared(const std::string &key) { return declarations[indexOf.at(key)]; }

// Lines that start with ## are the harness's own.
[[noreturn]] inline void fail(const std::string &how) {
  llvm::errs() << "## fails: " << how << "\n";
  std::_Exit(3);
}

inline llvm::cl::opt<bool> hasAssertions("llvm-has-assertions");

// Stops where LLVM is about to fail an assertion, unless this build of LLVM will detect that itself.
inline void emulateAssertion() {
  if (!hasAssertions)
    fail("asserts");
}

inline llvm::cl::opt<bool> reporting("report-answers", llvm::cl::init(true));

inline void report(Spec &user, const std::string &key, const std::string &answer) {
  if (reporting)
    llvm::errs() << "## " << user.key << " gets " << key << ": " << answer << "\n";
}

// Deletes the functions that a module pass names, and the calls to them. Returns whether any.
template <class Before> bool deleteFunctions(Spec &spec, llvm::Module &module, Before before) {
  bool any = false;
  for (auto &name : spec.all("deletes"))
    if (llvm::Function *function = module.getFunction(name)) {
      before(*function);
      while (!function->use_empty())
        llvm::cast<llvm::Instruction>(function->user_back())->eraseFromParent();
      function->removeFromParent(); // Its address is never reused, so no cache can confuse it.
      function->dropAllReferences();
      any = true;
    }
  return any;
}

// The command line is SPEC PROGRAM.ll, and then LLVM's own options.
inline std::unique_ptr<llvm::Module> setUp(int argc, char **argv, llvm::LLVMContext &context) {
  std::ifstream in(argv[1]);
  Spec *spec = nullptr;
  for (std::string field, word; std::getline(in, field, ' ') && std::getline(in, word);) {
    if (field == "pass")
      indexOf[word] = declarations.size();
    if (field == "pass" || field == "entry")
      spec = &(field == "pass" ? declarations : entries).emplace_back(Spec{word});
    else
      spec->fields[field].push_back(word);
  }
  llvm::cl::ParseCommandLineOptions(argc - 2, argv + 2);
  llvm::SMDiagnostic error;
  auto module = llvm::parseIRFile(argv[2], error, context);
  if (!module) {
    error.print(nullptr, llvm::errs());
    std::_Exit(2);
  }
  module->setModuleIdentifier("module");
  return module;
}

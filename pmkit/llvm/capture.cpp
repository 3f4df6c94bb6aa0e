// Builds the pipeline that llc builds, or LLVM 14's opt, and prints it: one JSON object a line.
//
//   capture run|declare TRIPLE|opt LEVEL [LLVM's own options]
//
// "added" and "created" lines hold a pass's declaration; "registered" lines follow once all is
// added. Then the pipeline runs, and "asks" names each pass that asks whether to skip itself.
// With "declare", nothing is scheduled or run, so it also works where the scheduler crashes.

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IR/Verifier.h"
#include "llvm/InitializePasses.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/Target/TargetMachine.h"
#if LLVM_VERSION_MAJOR >= 14
#include "llvm/MC/TargetRegistry.h"
#else
#include "llvm/Support/TargetRegistry.h"
#endif
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#endif
#if LLVM_VERSION_MAJOR <= 14
#include "llvm/Transforms/IPO.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"
#include "llvm/Transforms/IPO/PassManagerBuilder.h"
#endif
#include <algorithm>
#include <cstring>
#include <set>

using namespace llvm;

static codegen::RegisterCodeGenFlags CodeGenFlags;
static PassRegistry &Registry = *PassRegistry::getPassRegistry();

// Every kind of manager finds something to walk in it.
static const char *Program = R"(
define void @f() {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, 100
  br i1 %again, label %loop, label %exit
exit:
  ret void
})";

[[noreturn]] static void fail(const Twine &Message) {
  errs() << Message << "\n";
  _Exit(2);
}

static void print(StringRef What, json::Object Line) {
  Line["what"] = What;
  outs() << json::Value(std::move(Line)) << "\n";
  outs().flush(); // What is printed must survive a crash in the run.
}

static int64_t id(AnalysisID ID) { return reinterpret_cast<intptr_t>(ID); }

static json::Array ids(ArrayRef<AnalysisID> IDs) {
  json::Array List;
  for (AnalysisID ID : IDs)
    List.push_back(id(ID));
  return List;
}

static StringRef kind(Pass &P) {
  switch (P.getPassKind()) {
  case PT_Region:
    return "region";
  case PT_Loop:
    return "loop";
  case PT_Function:
    return "function";
  case PT_CallGraphSCC:
    return "cgscc";
  default:
    return P.getAsImmutablePass() ? "immutable" : "module";
  }
}

static std::unique_ptr<Pass> printer(Pass &P) {
  return std::unique_ptr<Pass>(P.createPrinterPass(nulls(), ""));
}

// LLVM is often built without RTTI, but only a MachineFunctionPass makes this printer.
static bool isMachinePass(Pass &P) {
  return printer(P)->getPassID() == &MachineFunctionPrinterPassID;
}

// Whether it overrides releaseMemory, which no printer does. In the ABI of GCC and Clang, a
// pointer to a virtual member starts with its offset in the vtable.
static bool releasesMemory(Pass &P) {
  auto Member = &Pass::releaseMemory;
  size_t Offset;
  memcpy(&Offset, &Member, sizeof Offset);
  auto Slot = [&](Pass &Of) { return (*reinterpret_cast<void ***>(&Of))[Offset / sizeof(void *)]; };
  return Slot(P) != Slot(*printer(P));
}

struct Recorder : legacy::PassManager, PassRegistrationListener {
  std::set<AnalysisID> Known;
  bool Schedules = true;

  void add(Pass *P) override {
    // An immutable pass is never created again, and may crash if it is: it lacks its target.
    if (P->getAsImmutablePass())
      Known.insert(P->getPassID());
    AnalysisUsage Usage = describe("added", *P);
    if (Schedules)
      legacy::PassManager::add(P);
    describeRequirements(Usage);
  }

  // The scheduler creates requirements from the registry, without calling add.
  void describeRequirements(const AnalysisUsage &Usage) {
    for (AnalysisID ID : Usage.getRequiredSet()) {
      const PassInfo *Info = Registry.getPassInfo(ID);
      if (Info && Info->getNormalCtor() && Known.insert(ID).second)
        describeRequirements(describe("created", *Info->createPass()));
    }
  }

  AnalysisUsage describe(StringRef What, Pass &P) {
    AnalysisUsage Usage, CFG;
    P.getAnalysisUsage(Usage);
    // setPreservesCFG leaves no flag: it appends the CFG-only passes registered so far.
    CFG.setPreservesCFG();
    std::vector<AnalysisID> Preserved = ArrayRef<AnalysisID>(Usage.getPreservedSet()),
                            Run = ArrayRef<AnalysisID>(CFG.getPreservedSet());
    auto At = std::search(Preserved.begin(), Preserved.end(), Run.begin(), Run.end());
    if (At == Preserved.end())
      Run.clear();
    Preserved.erase(At, At + Run.size());
    print(What, json::Object{{"id", id(P.getPassID())},
                             {"name", P.getPassName().str()},
                             {"kind", kind(P)},
                             {"machine", isMachinePass(P)},
                             {"releases", releasesMemory(P)},
                             {"requires", ids(Usage.getRequiredSet())},
                             {"transitive", ids(Usage.getRequiredTransitiveSet())},
                             {"uses", ids(Usage.getUsedSet())},
                             {"preserves", ids(Preserved)},
                             {"cfg", ids(Run)},
                             {"preserves_all", Usage.getPreservesAll()}});
    return Usage;
  }

  void passEnumerate(const PassInfo *Info) override {
    print("registered", json::Object{{"id", id(Info->getTypeInfo())},
                                     {"registered_name", Info->getPassName()},
                                     {"argument", Info->getPassArgument()},
                                     {"analysis", Info->isAnalysis()},
                                     {"cfg_only", Info->isCFGOnlyPass()}});
  }
};

// It skips every pass that asks, so that the loop lasts until the last loop pass.
struct Gate : OptPassGate {
  static bool note(StringRef Name) {
    print("asks", json::Object{{"name", Name}});
    return false;
  }
  // The signature differs by release, and one of these overrides it.
  bool shouldRunPass(const Pass *P, StringRef) { return note(P->getPassName()); }
  bool shouldRunPass(StringRef Name, StringRef) { return note(Name); }
  bool shouldRunPass(StringRef Name, StringRef) const { return note(Name); }
  bool isEnabled() const override { return true; }
};

static void addBackEnd(Recorder &PM, Module &M, Triple TT, int Level) {
  initializeCodeGen(Registry);
  initializeScalarOpts(Registry);
  initializeVectorization(Registry);
  initializeTransformUtils(Registry);

  std::string Error;
  const Target *T = TargetRegistry::lookupTarget(codegen::getMArch(), TT, Error);
  if (!T)
    fail("it has no back end for this triple");
#if LLVM_VERSION_MAJOR >= 21
  const Triple &Spelled = TT;
#else
  const std::string &Spelled = TT.str();
#endif
#if LLVM_VERSION_MAJOR >= 12
  TargetOptions Options = codegen::InitTargetOptionsFromCodeGenFlags(TT);
#else
  TargetOptions Options = codegen::InitTargetOptionsFromCodeGenFlags();
#endif
  TargetMachine *TM = T->createTargetMachine(
      Spelled, codegen::getCPUStr(), codegen::getFeaturesStr(), Options,
      codegen::getExplicitRelocModel(), codegen::getExplicitCodeModel(),
      static_cast<decltype(TM->getOptLevel())>(Level));
  if (!TM)
    fail("its back end for this triple generates no code");
  M.setTargetTriple(Spelled);
  M.setDataLayout(TM->createDataLayout());
  codegen::setFunctionAttributes(codegen::getCPUStr(), codegen::getFeaturesStr(), M);

  PM.add(new TargetLibraryInfoWrapperPass(TT));
#if LLVM_VERSION_MAJOR >= 22
  PM.add(new RuntimeLibraryInfoWrapper(TT));
#endif
#if LLVM_VERSION_MAJOR >= 20
  auto *MMI = new MachineModuleInfoWrapperPass(TM);
#else
  auto *MMI = new MachineModuleInfoWrapperPass(static_cast<LLVMTargetMachine *>(TM));
#endif
  static raw_null_ostream Nowhere;
  if (TM->addPassesToEmitFile(PM, Nowhere, nullptr, codegen::getFileType(), false, MMI))
    fail("its back end for this triple builds no pipeline with these options");
  TM->getObjFileLowering()->Initialize(MMI->getMMI().getContext(), *TM);
}

// The module pass manager of `opt -O2 -disable-output`, for a module without a triple.
static void addOptimizer(Recorder &PM, int Level) {
#if LLVM_VERSION_MAJOR <= 14
  for (auto Initialize : {initializeScalarOpts, initializeVectorization, initializeIPO,
                          initializeAnalysis, initializeTransformUtils, initializeInstCombine})
    Initialize(Registry);
  PM.add(new TargetLibraryInfoWrapperPass(Triple()));
  PM.add(createTargetTransformInfoWrapperPass(TargetIRAnalysis()));
  PassManagerBuilder Builder;
  Builder.OptLevel = Level;
  Builder.Inliner =
      Level > 1 ? createFunctionInliningPass(Level, 0, false) : createAlwaysInlinerLegacyPass();
  Builder.DisableUnrollLoops = Level == 0;
  Builder.LoopVectorize = Builder.SLPVectorize = Level > 1;
  Builder.populateModulePassManager(PM);
  PM.add(createVerifierPass());
#else
  fail("its opt has no legacy pipeline; LLVM 14 was the last with one");
#endif
}

int main(int argc, char **argv) {
  if (argc < 4)
    fail("usage: capture run|declare TRIPLE|opt LEVEL [options]");
  StringRef Mode = argv[1], What = argv[2];
  int Level = atoi(argv[3]);
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
  initializeCore(Registry);
  argv[3] = const_cast<char *>("llc"); // Whom LLVM names when it rejects an option.
  cl::ParseCommandLineOptions(argc - 3, argv + 3);

  LLVMContext Context;
  SMDiagnostic Diagnostic;
  std::unique_ptr<Module> M = parseAssemblyString(Program, Diagnostic, Context);
  Recorder PM;
  PM.Schedules = Mode == "run";
  if (What == "opt")
    addOptimizer(PM, Level);
  else
    addBackEnd(PM, *M, Triple(Triple::normalize(What)), Level);
  PM.enumeratePasses();
  print("complete", {});
  if (!PM.Schedules)
    _Exit(0);

  Gate G;
  Context.setOptPassGate(G);
  PM.run(*M);
  print("ran", {});
  _Exit(0);
}

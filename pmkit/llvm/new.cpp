// Runs empty passes and analyses, declared by a file, under LLVM's own new pass manager.
//
// The adaptors, the proxies and the standard analyses are LLVM's. Each declared pass requests
// every analysis that it declares, and prints whether the result is null.
#include "spec.h"

#include <set>

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BasicAliasAnalysis.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/DominanceFrontier.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/RegionInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ScopedNoAliasAA.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/CodeGen/MachineFunctionAnalysis.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachinePassManager.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using SCC = LazyCallGraph::SCC;

// Results are keyed by address, and can outlive their MachineFunction. Never reusing its memory
// makes the run independent of the allocator.
void operator delete(void *pointer, size_t size) noexcept {
  if (size != sizeof(MachineFunction))
    operator delete(pointer);
}

static MachineFunctionAnalysisManager machineManager;
static LoopAnalysisManager loopManager;
static FunctionAnalysisManager functionManager;
static CGSCCAnalysisManager cgsccManager;
static ModuleAnalysisManager moduleManager;
static Module *theModule;

static auto &managerOf(Module &) { return moduleManager; }
static auto &managerOf(SCC &) { return cgsccManager; }
static auto &managerOf(Function &) { return functionManager; }
static auto &managerOf(Loop &) { return loopManager; }
static auto &managerOf(MachineFunction &) { return machineManager; }

template <class IR> constexpr const char *kindOf = "module";
template <> constexpr const char *kindOf<SCC> = "cgscc";
template <> constexpr const char *kindOf<Function> = "function";
template <> constexpr const char *kindOf<Loop> = "loop";
template <> constexpr const char *kindOf<MachineFunction> = "machine-function";

// The shared libLLVM does not export the key of AllAnalysesOn<MachineFunction>, so this program has
// a different one. LLVM's is the only ID that its pass manager adds to PreservedAnalyses::none().
static AnalysisSetKey *findMachineSetKey() {
  struct Probe : PassInfoMixin<Probe> {
    PreservedAnalyses run(MachineFunction &, MachineFunctionAnalysisManager &) { return {}; }
  };
  MachineFunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  MachineFunctionPassManager manager;
  manager.addPass(Probe());
  alignas(MachineFunction) static char unread[sizeof(MachineFunction)];
  PreservedAnalyses preserved = manager.run(reinterpret_cast<MachineFunction &>(unread), analyses);
  return static_cast<AnalysisSetKey *>(*reinterpret_cast<SmallPtrSet<void *, 2> &>(preserved).begin());
}

template <class IR> struct SetOf : AllAnalysesOn<IR> {};
template <> struct SetOf<MachineFunction> {
  static AnalysisSetKey *ID() {
    static AnalysisSetKey *key = findMachineSetKey();
    return key;
  }
};

// LLVM identifies an analysis by the ID() of its C++ type. Here all declared analyses share one
// type, whose ID() returns `currentKey`.
static AnalysisKey *currentKey;

template <class IR> struct Analysis {
  Spec *spec;
  static AnalysisKey *ID() { return currentKey; }
  static StringRef name() { return ""; }

  struct Result {
    Spec *spec;
    template <class Invalidator> bool invalidate(IR &, const PreservedAnalyses &, Invalidator &);
  };
};

// One of LLVM's own analyses, where the file does not declare that key itself.
struct Real {
  AnalysisKey *id;
  bool (*get)(void *unit, bool compute);
  void (*verify)(void *unit);
};

// What OuterAnalysisManagerProxy::Result::getCachedResult does with a result that it finds.
template <class A, class IR> static void verifyNotInvalidated(void *unit) {
  IR &ir = *static_cast<IR *>(unit);
  managerOf(ir).template verifyNotInvalidated<A>(ir, managerOf(ir).template getCachedResult<A>(ir));
}

template <class A, class IR = Function> static Real real() {
  return {A::ID(), [](void *unit, bool compute) -> bool {
            IR &ir = *static_cast<IR *>(unit);
            return compute ? &managerOf(ir).template getResult<A>(ir)
                           : managerOf(ir).template getCachedResult<A>(ir);
          },
          verifyNotInvalidated<A, IR>};
}

static const std::map<std::string, Real> reals = {
    {"domtree", real<DominatorTreeAnalysis>()},
    {"postdomtree", real<PostDominatorTreeAnalysis>()},
    {"loops", real<LoopAnalysis>()},
    {"domfrontier", real<DominanceFrontierAnalysis>()},
    {"regions", real<RegionInfoAnalysis>()},
    {"targetlibinfo", real<TargetLibraryAnalysis>()},
    {"target-ir", real<TargetIRAnalysis>()},
    {"assumptions", real<AssumptionAnalysis>()},
    {"scoped-noalias-aa", real<ScopedNoAliasAA>()},
    {"tbaa", real<TypeBasedAA>()},
    {"basic-aa", real<BasicAA>()},
    {"aa", real<AAManager>()},
    {"memoryssa", real<MemorySSAAnalysis>()},
    {"scalar-evolution", real<ScalarEvolutionAnalysis>()},
    {"loop-proxy", real<LoopAnalysisManagerFunctionProxy>()},
    {"machine-function-info", real<MachineFunctionAnalysis>()},
    {"function-machine-proxy", real<MachineFunctionAnalysisManagerFunctionProxy>()},
    {"module-machine-proxy", real<MachineFunctionAnalysisManagerModuleProxy, Module>()},
    {"machine-module-info", real<MachineModuleAnalysis, Module>()},
    {"basiccg", real<CallGraphAnalysis, Module>()},
    {"lcg", real<LazyCallGraphAnalysis, Module>()},
    {"function-proxy", real<FunctionAnalysisManagerModuleProxy, Module>()},
    {"cgscc-proxy", real<CGSCCAnalysisManagerModuleProxy, Module>()},
    {"cgscc-function-proxy", {FunctionAnalysisManagerCGSCCProxy::ID(), nullptr}}};

static AnalysisKey *idOf(const std::string &key) {
  static std::map<std::string, AnalysisKey> own;
  return declared(key).is("standard") ? reals.at(key).id : &own[key];
}

static bool isRegistered(Spec &spec) { return spec.is("argument") && !spec.has("kind", "group"); }

template <class IR> static std::string kindFor(const std::string &key) {
  const std::string &kind = declared(key).one("kind");
  return kind == "immutable" ? kindOf<IR> : kind;
}

// A result that is still being computed has an entry in LLVM's cache, with nothing in it.
static std::set<std::pair<std::string, void *>> computing;

template <class IR> static bool isCached(const std::string &key, IR &ir) {
  if (declared(key).is("standard"))
    return reals.at(key).get(&ir, false);
  if (computing.count({key, &ir}))
    fail("reads an unfinished result");
  currentKey = idOf(key);
  return managerOf(ir).template getCachedResult<Analysis<IR>>(ir);
}

template <class IR, class... Extra>
static bool get(const std::string &key, bool compute, IR &ir, Extra &...extra) {
  if (bool cached = isCached(key, ir); cached || !compute)
    return cached;
  if (declared(key).is("standard"))
    return reals.at(key).get(&ir, true);
  computing.insert({key, &ir});
  managerOf(ir).template getResult<Analysis<IR>>(ir, extra...);
  return computing.erase({key, &ir});
}

// Outer results are only read from the cache. An analysis that requires one transitively
// registers that dependency with the proxy.
struct Dependent {
  static inline AnalysisKey *id;
  static AnalysisKey *ID() { return id; }
};

template <class Proxy, class Outer>
static bool getOuter(Spec &user, const std::string &key, Proxy &proxy, Outer *outer, bool registers) {
  bool cached = outer && isCached(key, *outer);
  if (cached && hasAssertions)
    (declared(key).is("standard") ? reals.at(key).verify
                                  : verifyNotInvalidated<Analysis<Outer>, Outer>)(outer);
  if (cached && registers && user.is("computed") && user.has("transitive", key)) {
    currentKey = idOf(key), Dependent::id = idOf(user.key);
    proxy.template registerOuterAnalysisInvalidation<Analysis<Outer>, Dependent>();
  }
  return cached;
}

static SCC *componentOf(Function &function, bool inCallGraphWalk) {
  auto *graph = moduleManager.getCachedResult<LazyCallGraphAnalysis>(*theModule);
  return inCallGraphWalk ? graph->lookupSCC(*graph->lookup(function)) : nullptr;
}
static int callGraphWalks;

static MachineFunction &getMachineFunction(Spec &user, Function &function) {
  MachineFunction &code = functionManager.getResult<MachineFunctionAnalysis>(function).getMF();
  report(user, "machine-function-info", "yes");
  return code;
}

template <class Answer>
static void requestAnalysis(Spec &user, const std::string &key, bool compute, Answer answer, Module &module) {
  std::string kind = kindFor<Module>(key);
  if (kind == "module")
    return answer(get(key, compute, module));
  if (kind == "function") {
    moduleManager.getResult<FunctionAnalysisManagerModuleProxy>(module);
    for (Function &function : module)
      if (!function.isDeclaration())
        answer(get(key, compute, function));
    return;
  }
  if (kind == "machine-function") {
    moduleManager.getResult<MachineFunctionAnalysisManagerModuleProxy>(module);
    moduleManager.getResult<FunctionAnalysisManagerModuleProxy>(module);
    for (Function &function : module)
      if (!function.isDeclaration())
        answer(get(key, compute, getMachineFunction(user, function)));
    return;
  }
  if (kind != "cgscc")
    fail("has no proxy for a request");
  moduleManager.getResult<CGSCCAnalysisManagerModuleProxy>(module);
  auto &graph = *moduleManager.getCachedResult<LazyCallGraphAnalysis>(module);
  graph.buildRefSCCs();
  for (auto &refSCC : graph.postorder_ref_sccs())
    for (SCC &scc : refSCC)
      answer(get(key, compute, scc, graph));
}

template <class Answer>
static void requestAnalysis(Spec &user, const std::string &key, bool compute, Answer answer, SCC &scc,
                            LazyCallGraph &graph) {
  std::string kind = kindFor<SCC>(key);
  if (kind == "cgscc")
    return answer(get(key, compute, scc, graph));
  if (kind == "module") {
    auto &proxy = cgsccManager.getResult<ModuleAnalysisManagerCGSCCProxy>(scc, graph);
    return answer(getOuter(user, key, proxy, theModule, true));
  }
  if (kind != "function")
    fail("has no proxy for a request");
  cgsccManager.getResult<FunctionAnalysisManagerCGSCCProxy>(scc, graph).updateFAM(functionManager);
  for (auto &node : scc)
    answer(get(key, compute, node.getFunction()));
}

template <class Answer>
static void requestAnalysis(Spec &user, const std::string &key, bool compute, Answer answer, Function &function) {
  std::string kind = kindFor<Function>(key);
  if (kind == "function")
    return answer(get(key, compute, function));
  if (kind == "module") {
    auto &proxy = functionManager.getResult<ModuleAnalysisManagerFunctionProxy>(function);
    return answer(getOuter(user, key, proxy, theModule, true));
  }
  if (kind == "machine-function") {
    functionManager.getResult<MachineFunctionAnalysisManagerFunctionProxy>(function);
    return answer(get(key, compute, getMachineFunction(user, function)));
  }
  if (kind != "cgscc")
    fail("has no proxy for a request");
  auto &proxy = functionManager.getResult<CGSCCAnalysisManagerFunctionProxy>(function);
  answer(getOuter(user, key, proxy, componentOf(function, callGraphWalks), false));
}

template <class Answer>
static void requestAnalysis(Spec &user, const std::string &key, bool compute, Answer answer, Loop &loop,
                            LoopStandardAnalysisResults &standard) {
  static const std::set<std::string> standardKeys = {
      "aa", "assumptions", "domtree", "loops", "scalar-evolution", "targetlibinfo", "target-ir"};
  std::string kind = kindFor<Loop>(key);
  if (standardKeys.count(key) || (key == "memoryssa" && standard.MSSA))
    return answer(true);
  if (kind == "loop")
    return answer(get(key, compute, loop, standard));
  if (kind != "function" && kind != "module")
    fail("has no proxy for a request");
  auto &proxy = loopManager.getResult<FunctionAnalysisManagerLoopProxy>(loop, standard);
  answer(kind == "module" ? getOuter(user, key, proxy, theModule, false)
                          : getOuter(user, key, proxy, loop.getHeader()->getParent(), true));
}

template <class Answer>
static void requestAnalysis(Spec &user, const std::string &key, bool compute, Answer answer, MachineFunction &code) {
  std::string kind = kindFor<MachineFunction>(key);
  if (kind == "machine-function")
    return answer(get(key, compute, code));
  if (kind == "function") {
    machineManager.getResult<FunctionAnalysisManagerMachineFunctionProxy>(code);
    return answer(get(key, compute, code.getFunction()));
  }
  if (kind != "module")
    fail("has no proxy for a request");
  auto &proxy = machineManager.getResult<ModuleAnalysisManagerMachineFunctionProxy>(code);
  answer(getOuter(user, key, proxy, theModule, true));
}

template <class... Unit> static void requestDeclared(Spec &spec, Unit &...unit) {
  for (const char *field : {"required", "uses", "peeks"})
    for (auto &key : spec.all(field)) {
      bool compute = spec.has("required", key);
      if (!isRegistered(declared(key))) {
        emulateAssertion();
        isCached(key, *theModule);
      }
      auto answer = [&](bool got) {
        if (!got && compute)
          fail("reads a null result");
        report(spec, key, got ? "yes" : "null");
      };
      requestAnalysis(spec, key, compute, answer, unit...);
    }
}

template <class IR>
template <class Invalidator>
bool Analysis<IR>::Result::invalidate(IR &ir, const PreservedAnalyses &preserved, Invalidator &others) {
  auto checker = preserved.getChecker(idOf(spec->key));
  if (spec->is("stateless") || spec->has("kind", "immutable")
          ? !checker.preservedWhenStateless()
          : !checker.preserved() && !checker.template preservedSet<SetOf<IR>>() &&
                !(spec->is("cfg_only") && checker.template preservedSet<CFGAnalyses>()))
    return true;
  static const std::map<std::pair<std::string, std::string>, AnalysisKey *> proxies = {
      {{"module", "cgscc"}, CGSCCAnalysisManagerModuleProxy::ID()},
      {{"module", "function"}, FunctionAnalysisManagerModuleProxy::ID()},
      {{"module", "machine-function"}, MachineFunctionAnalysisManagerModuleProxy::ID()},
      {{"function", "machine-function"}, MachineFunctionAnalysisManagerFunctionProxy::ID()},
      {{"cgscc", "function"}, FunctionAnalysisManagerCGSCCProxy::ID()}};
  for (auto &key : spec->all("transitive")) {
    std::string kind = kindFor<IR>(key);
    if (key == "machine-function-info" && kind == kindOf<IR> && !isCached(key, ir))
      continue; // FreeMachineFunctionPass has removed it, and the Invalidator requires an entry.
    auto proxy = proxies.find({kindOf<IR>, kind});
    AnalysisKey *id = kind == kindOf<IR> ? idOf(key) : proxy != proxies.end() ? proxy->second : nullptr;
    if (id && others.invalidate(id, ir, preserved))
      return true;
  }
  return false;
}

static PreservedAnalyses returned(Spec &spec, bool changed) {
  PreservedAnalyses preserved = PreservedAnalyses::all();
  if (changed && !spec.is("preserves_all")) {
    preserved = PreservedAnalyses::none();
    for (auto &key : spec.all("preserves"))
      preserved.preserve(idOf(key));
    if (spec.is("preserves_cfg"))
      preserved.preserveSet<CFGAnalyses>();
    if (spec.is("preserves_proxies"))
      for (auto key : {"function-proxy", "cgscc-proxy", "cgscc-function-proxy", "loop-proxy",
                       "function-machine-proxy", "module-machine-proxy"})
        preserved.preserve(reals.at(key).id);
    if (spec.has("preserves_all_on", "module")) preserved.preserveSet<AllAnalysesOn<Module>>();
    if (spec.has("preserves_all_on", "cgscc")) preserved.preserveSet<AllAnalysesOn<SCC>>();
    if (spec.has("preserves_all_on", "function")) preserved.preserveSet<AllAnalysesOn<Function>>();
    if (spec.has("preserves_all_on", "loop")) preserved.preserveSet<AllAnalysesOn<Loop>>();
    if (spec.has("preserves_all_on", "machine-function"))
      preserved.preserveSet<SetOf<MachineFunction>>();
  }
  for (auto &key : spec.all("abandons"))
    preserved.abandon(idOf(key));
  return preserved;
}

// Redirects the first indirect call to a declaration, for which the LazyCallGraph has no node.
static bool devirtualizeCall(Spec &spec, Function &function) {
  if (spec.is("devirtualizes"))
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction))
        if (!isa<GlobalValue, InlineAsm>(call->getCalledOperand())) {
          call->setCalledFunction(
              Function::Create(call->getFunctionType(), Function::ExternalLinkage, "", theModule));
          return true;
        }
  return false;
}

static PreservedAnalyses runPass(Spec &spec, Module &module) {
  requestDeclared(spec, module);
  if (spec.is("deletes"))
    moduleManager.getResult<FunctionAnalysisManagerModuleProxy>(module);
  bool deleted = deleteFunctions(spec, module, [](Function &function) {
    functionManager.clear(function, function.getName());
  });
  bool changed = deleted;
  for (Function &function : module)
    changed |= devirtualizeCall(spec, function);
  PreservedAnalyses preserved = returned(spec, changed || spec.changes({"module"}));
  if (deleted)
    preserved.abandon<LazyCallGraphAnalysis>().abandon<CallGraphAnalysis>();
  return preserved;
}

static PreservedAnalyses runPass(Spec &spec, SCC &scc, LazyCallGraph &graph, CGSCCUpdateResult &) {
  requestDeclared(spec, scc, graph);
  Words names;
  bool changed = false;
  for (auto &node : scc) {
    names.push_back(node.getName().str());
    changed |= devirtualizeCall(spec, node.getFunction());
  }
  return returned(spec, changed || spec.changes(names));
}

static PreservedAnalyses runPass(Spec &spec, Function &function) {
  requestDeclared(spec, function);
  if (spec.is("frees_machine_function")) {
    if (!functionManager.getCachedResult<MachineFunctionAnalysis>(function))
      fail("frees a machine function that does not exist");
    FreeMachineFunctionPass().run(function, functionManager);
  }
  return returned(spec, devirtualizeCall(spec, function) || spec.changes({function.getName().str()}));
}

static PreservedAnalyses runPass(Spec &spec, MachineFunction &code) {
  requestDeclared(spec, code);
  return returned(spec, spec.changes({code.getName().str()}));
}

static PreservedAnalyses runPass(Spec &spec, Loop &loop, LoopStandardAnalysisResults &standard,
                                 LPMUpdater &updater) {
  requestDeclared(spec, loop, standard);
  std::string name = loop.getName().str();
  if (!spec.has("deletes", name))
    return returned(spec, spec.changes({name}));
  std::function<void(Loop &)> markDeleted = [&](Loop &outer) {
    for (Loop *inner : outer)
      markDeleted(*inner);
    updater.markLoopAsDeleted(outer, outer.getName());
  };
  markDeleted(loop);
  Function &function = *loop.getHeader()->getParent();
  deleteDeadLoop(&loop, &standard.DT, &standard.SE, &standard.LI, standard.MSSA);
  // It may claim to preserve these too, and LLVM's own analyses would then read freed blocks.
  if (auto *tree = functionManager.getCachedResult<PostDominatorTreeAnalysis>(function))
    tree->recalculate(function);
  if (auto *frontier = functionManager.getCachedResult<DominanceFrontierAnalysis>(function)) {
    frontier->releaseMemory();
    frontier->analyze(standard.DT);
  }
  return returned(spec, true);
}

struct DeclaredPass {
  Spec *spec;
  // Only a loop pass has this, and it is how LLVM tells one from a loop-nest pass.
  PreservedAnalyses run(Loop &, LoopAnalysisManager &, LoopStandardAnalysisResults &, LPMUpdater &);
};

// LLVM's own wrappers take a name from the type. These take it from the declaration.
namespace llvm::detail {
template <class IR, class Manager, class... Extra>
struct PassModel<IR, DeclaredPass, Manager, Extra...> : PassConcept<IR, Manager, Extra...> {
  Spec &spec;
  explicit PassModel(DeclaredPass pass) : spec(*pass.spec) {}
  PreservedAnalyses run(IR &ir, Manager &, Extra... extra) override { return runPass(spec, ir, extra...); }
  void printPipeline(raw_ostream &, function_ref<StringRef(StringRef)>) override {}
  StringRef name() const override { return spec.one("name"); }
  bool isRequired() const override {
    using Require = RequireAnalysisPass<Analysis<IR>, IR, Manager, Extra...>;
    if (spec.is("is_require"))
      return PassModel<IR, Require, Manager, Extra...>::template passIsRequiredImpl<Require>();
    return !spec.is("optional");
  }
};

template <class IR, class Invalidator, class... Extra>
struct AnalysisPassModel<IR, Analysis<IR>, Invalidator, Extra...>
    : AnalysisPassConcept<IR, Invalidator, Extra...> {
  Spec &spec;
  explicit AnalysisPassModel(Analysis<IR> analysis) : spec(*analysis.spec) {}
  std::unique_ptr<AnalysisResultConcept<IR, Invalidator>>
  run(IR &ir, AnalysisManager<IR, Extra...> &, Extra... extra) override {
    requestDeclared(spec, ir, extra...);
    using Result = typename Analysis<IR>::Result;
    return std::make_unique<AnalysisResultModel<IR, Analysis<IR>, Result, Invalidator>>(Result{&spec});
  }
  StringRef name() const override { return spec.one("name"); }
};
} // namespace llvm::detail

// In the -passes text, entry N is called eN.
template <class Manager> static void registerParser(PassBuilder &builder, const char *kind) {
  builder.registerPipelineParsingCallback(
      [=](StringRef name, Manager &manager, ArrayRef<PassBuilder::PipelineElement>) {
        size_t index;
        if (!name.consume_front("e") || name.getAsInteger(10, index) || !entries[index].has("kind", kind))
          return false;
        manager.addPass(DeclaredPass{&entries[index]});
        return true;
      });
}

// No pass emits code, so the choice of target has no effect.
static TargetMachine *createTargetMachine() {
  InitializeNativeTarget();
  Triple triple(LLVM_HOST_TRIPLE);
  std::string error;
  if (const Target *target = TargetRegistry::lookupTarget(triple, error))
    return target->createTargetMachine(triple, "", "", TargetOptions(), std::nullopt);
  errs() << error << "\n";
  std::_Exit(2);
}

static cl::opt<std::string> passes("passes");
static cl::opt<bool> hasMachineFunctions("has-machine-functions");
static cl::opt<bool> precomputesMachineModule("precompute-machine-module");

int main(int argc, char **argv) {
  LLVMContext context;
  auto module = setUp(argc, argv, context);
  theModule = module.get();

  PassInstrumentationCallbacks callbacks;
  StandardInstrumentations instrumentations(context, /*DebugLogging=*/true);
  instrumentations.registerCallbacks(callbacks);
  auto counter = [](int by) {
    return [=](StringRef name, auto &&...) { callGraphWalks += by * name.contains("PostOrderCGSCC"); };
  };
  callbacks.registerBeforeNonSkippedPassCallback(counter(+1));
  callbacks.registerAfterPassCallback(counter(-1));

  PassBuilder builder(nullptr, PipelineTuningOptions(), std::nullopt, &callbacks);
  if (hasMachineFunctions) { // The builder has no target, which would add its own alias analyses.
    TargetMachine *target = createTargetMachine();
    auto *info = new MachineModuleInfo(target);
    moduleManager.registerPass([&] { return MachineModuleAnalysis(*info); });
    functionManager.registerPass([&] { return MachineFunctionAnalysis(*target); });
  }
  builder.registerModuleAnalyses(moduleManager);
  builder.registerCGSCCAnalyses(cgsccManager);
  builder.registerFunctionAnalyses(functionManager);
  builder.registerLoopAnalyses(loopManager);
  builder.registerMachineFunctionAnalyses(machineManager);
  builder.crossRegisterProxies(loopManager, functionManager, cgsccManager, moduleManager, &machineManager);
  for (Spec &spec : declarations) {
    if (spec.is("standard") || !isRegistered(spec))
      continue;
    spec.fields["computed"] = {""};
    currentKey = idOf(spec.key);
    moduleManager.registerPass([&] { return Analysis<Module>{&spec}; });
    cgsccManager.registerPass([&] { return Analysis<SCC>{&spec}; });
    functionManager.registerPass([&] { return Analysis<Function>{&spec}; });
    loopManager.registerPass([&] { return Analysis<Loop>{&spec}; });
    machineManager.registerPass([&] { return Analysis<MachineFunction>{&spec}; });
  }
  registerParser<ModulePassManager>(builder, "module");
  registerParser<CGSCCPassManager>(builder, "cgscc");
  registerParser<FunctionPassManager>(builder, "function");
  registerParser<LoopPassManager>(builder, "loop");
  registerParser<MachineFunctionPassManager>(builder, "machine-function");

  ModulePassManager manager;
  if (!passes.empty())
    ExitOnError()(builder.parsePassPipeline(manager, passes));
  if (precomputesMachineModule)
    moduleManager.getResult<MachineModuleAnalysis>(*module);
  manager.run(*module, moduleManager);
  std::_Exit(0);
}

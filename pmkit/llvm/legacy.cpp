// Runs empty passes, declared by a file, under LLVM's own legacy pass manager.
//
// Each pass requests every analysis that it declares and prints the result. Where only a build
// with assertions would detect a fault, the harness tests the same condition on a release build.
#include "spec.h"

#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/CallGraphSCCPass.h"
#include "llvm/Analysis/DominanceFrontier.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopPass.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/RegionInfo.h"
#include "llvm/Analysis/RegionPass.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/InitializePasses.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

constexpr size_t maxDeclarations = 1024;
static char ownIDs[maxDeclarations];
static Module *theModule;
static Pass *graphInUse; // The call graph that a manager is walking.
static Pass *joining;    // The pass being added to a manager that computes nothing on the fly.

// LLVM's managers request these by their real pass ID.
static const std::map<std::string, char *> realIDs = {
    {"domtree", &DominatorTreeWrapperPass::ID}, {"postdomtree", &PostDominatorTreeWrapperPass::ID},
    {"loops", &LoopInfoWrapperPass::ID},        {"domfrontier", &DominanceFrontierWrapperPass::ID},
    {"regions", &RegionInfoPass::ID},           {"basiccg", &CallGraphWrapperPass::ID}};

static char &idOf(const std::string &key) {
  return realIDs.count(key) ? *realIDs.at(key) : ownIDs[indexOf.at(key)];
}

struct State {
  Spec *spec;
  std::string unit; // What its result is for.
  Words onTheFly;
  bool skipped = false;
};
static std::map<Pass *, State> states;

// An endless scheduler creates passes for ever, and an endless recursion does so ever deeper.
static void countCreation() {
  static size_t created = 0, limit = 3000 + 100 * entries.size();
  static uintptr_t deepestEarly = UINTPTR_MAX, shallowestLate = 0;
  auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (++created < limit / 4)
    deepestEarly = std::min(deepestEarly, frame);
  else if (created > limit / 2)
    shallowestLate = std::max(shallowestLate, frame);
  if (created == limit)
    fail(shallowestLate < deepestEarly ? "recurses" : "loops");
}

template <class Base> struct Declared : Base {
  Spec &spec;

  template <class... Arguments>
  Declared(Spec &spec, Arguments &...arguments) : Base(arguments...), spec(spec) {
    states[this] = {&spec, "immutable"};
    countCreation();
  }
  ~Declared() override { states.erase(this); }

  StringRef getPassName() const override { return spec.one("name"); }

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    for (auto &key : spec.all("required"))
      usage.addRequiredID(idOf(key));
    for (auto &key : spec.all("transitive"))
      usage.addRequiredTransitiveID(idOf(key));
    // Real passes make one of those calls for a key. LLVM 11 lists it again for the second.
    const_cast<AnalysisUsage::VectorType &>(usage.getRequiredSet())
        .resize(spec.all("required").size());
    if (spec.is("preserves_cfg"))
      usage.setPreservesCFG();
    for (auto &key : spec.all("preserves"))
      usage.addPreservedID(idOf(key));
    for (auto &key : spec.all("uses"))
      usage.addUsedIfAvailableID(idOf(key));
    if (spec.is("preserves_all"))
      usage.setPreservesAll();
  }

  void assignPassManager(PMStack &stack, PassManagerType top) override {
    bool onTheFly = std::is_base_of_v<ModulePass, Base> && top == PMT_ModulePassManager;
    SaveAndRestore<Pass *> meanwhile(joining, onTheFly ? nullptr : this);
    Base::assignPassManager(stack, top);
  }

  void releaseMemory() override {
    if (this == graphInUse)
      fail("walks a freed call graph");
    Base::releaseMemory();
    if (!this->getAsImmutablePass())
      states[this].unit = "RELEASED";
  }

  // Only a build with assertions calls this.
  void verifyAnalysis() const override {
    for (auto &key : spec.all("verify_reads")) {
      auto *self = const_cast<Declared *>(this);
      State &operand = states[key == spec.key ? self : self->getRequired(key)];
      if (operand.unit == "RELEASED" || operand.skipped)
        fail("verifies a result that does not exist");
    }
    if (spec.is("verify_reads"))
      errs() << "## verifies " << spec.key << "\n";
  }

  Pass *getRequired(const std::string &key) {
    if (!this->getResolver()->findImplPass(&idOf(key)))
      emulateAssertion();
    return &this->template getAnalysisID<Pass>(&idOf(key));
  }

  Pass *getOnTheFly(const std::string &key, Function &function, bool &changed) {
    if (hasAssertions)
      return &this->template getAnalysisID<Pass>(&idOf(key), function,
                                                 spec.is("tracks_changes") ? &changed : nullptr);
    auto [pass, localChanged] = this->getResolver()->findImplPass(this, &idOf(key), function);
    if (!pass)
      emulateAssertion();
    changed |= localChanged && spec.is("tracks_changes");
    return pass;
  }

  void got(const std::string &key, Pass *pass) {
    report(spec, key, pass ? states[pass].spec->one("name") + " " + states[pass].unit : "null");
  }

  // Deletes what the pass says that it deletes. Returns whether there was any.
  virtual bool deletes() { return false; }

  template <class Skip> bool run(const std::string &unit, Words names, Function *in, Skip skip) {
    State &state = states[this];
    state.unit = unit; // Even if it skips: LLVM counts it as having run.
    state.skipped = true;
    if (spec.is("machine") && in && in->hasAvailableExternallyLinkage())
      return false;
    if (spec.is("optional") && skip())
      return false;
    state.unit = "RELEASED";
    state.skipped = false;
    bool changed = false;
    for (auto &key : state.onTheFly)
      for (Function &function : *theModule)
        if (!function.isDeclaration())
          got(key, getOnTheFly(key, function, changed));
    for (auto &key : spec.all("required"))
      if (!is_contained(state.onTheFly, key))
        got(key, getRequired(key));
    for (const char *field : {"uses", "peeks"})
      for (auto &key : spec.all(field))
        got(key, this->getResolver()->getAnalysisIfAvailable(&idOf(key)));
    state.unit = unit;
    return deletes() || spec.changes(names) || changed;
  }
};

static Spec &implementation(const std::string &key) {
  for (Spec &spec : declarations)
    if (spec.is("default") && spec.one("implements") == key)
      return spec;
  return declared(key);
}

// A module pass's requirement that is gone, and of no lower level, so cannot be computed on the fly.
static Spec *lost;

template <class Base = ModulePass> struct OnModule : Declared<Base> {
  using Declared<Base>::Declared;

  void assignPassManager(PMStack &stack, PassManagerType top) override {
    for (auto &key : this->spec.all("required")) {
      Pass *found = stack.top()->getTopLevelManager()->findAnalysisPass(&idOf(key));
      if (top != PMT_ModulePassManager ||
          (found && found->getPotentialPassManagerType() == PMT_ModulePassManager))
        continue;
      Spec &missing = implementation(key);
      if (!lost && (missing.has("kind", "module") || missing.has("kind", "immutable")))
        lost = &missing;
      states[this].onTheFly.push_back(key);
    }
    Declared<Base>::assignPassManager(stack, top);
  }

  bool deletes() override { return deleteFunctions(this->spec, *theModule, [](Function &) {}); }

  bool runOnModule(Module &module) override {
    if (&module != theModule)
      fail("takes a function for a module");
    if constexpr (!std::is_same_v<Base, ModulePass>)
      Base::runOnModule(module);
    return this->run("module", {"module"}, nullptr, [&] { return this->skipModule(module); });
  }
};

// The result that a manager walks. Without one, a release build reads past the end of a list, and
// now and then finds something there that works.
static Pass *walkedBy(Pass *manager, char &id) {
  Pass *walked = manager->getResolver()->findImplPass(&id);
  if (!walked)
    emulateAssertion();
  return walked;
}

// What it finds may have no loops or regions, and then no pass is called. So the manager itself
// must check. LLVM creates that object, and all that can be replaced is its virtual table.
template <class Manager, class Walked> struct Checked : Manager {
  bool runOnFunction(Function &function) override {
    walkedBy(this, Walked::ID);
    return Manager::runOnFunction(function);
  }

  static void adopt(PMStack &stack) {
    static Checked model;
    std::memcpy(stack.top()->getAsPass(), model.getAsPass(), sizeof(void *));
  }
};

struct OnSCC : Declared<CallGraphSCCPass> {
  using Declared::Declared;

  void assignPassManager(PMStack &stack, PassManagerType top) override {
    if (top != PMT_ModulePassManager)
      emulateAssertion(); // It would pop every manager off the stack.
    Declared::assignPassManager(stack, top);
  }

  bool doInitialization(CallGraph &) override {
    graphInUse = walkedBy(getResolver()->getPMDataManager().getAsPass(), CallGraphWrapperPass::ID);
    return false;
  }
  bool doFinalization(CallGraph &) override {
    graphInUse = nullptr;
    return false;
  }

  bool runOnSCC(CallGraphSCC &scc) override {
    Words names;
    std::string unit;
    for (CallGraphNode *node : scc) {
      unit += unit.empty() ? "(" : ", ";
      if (Function *function = node->getFunction())
        unit += names.emplace_back(function->getName().str());
      else
        unit += node == scc.getCallGraph().getExternalCallingNode() ? "<callers outside>"
                                                                    : "<callees outside>";
    }
#if LLVM_VERSION_MAJOR < 19
    return run(unit + ")", names, nullptr, [&] { return skipSCC(scc); });
#else
    return run(unit + ")", names, nullptr, [] { return false; });
#endif
  }
};

template <class Base = FunctionPass> struct OnFunction : Declared<Base> {
  using Declared<Base>::Declared;
  DominatorTree dominators;
  PostDominatorTree postDominators;
  DominanceFrontier frontier;

  // The managers walk real loops and regions, whatever the file says that those require.
  bool runOnFunction(Function &function) override {
    Base::releaseMemory();
    if constexpr (!std::is_same_v<Base, FunctionPass>)
      dominators.recalculate(function);
    if constexpr (std::is_same_v<Base, LoopInfoWrapperPass>)
      this->getLoopInfo().analyze(dominators);
    if constexpr (std::is_same_v<Base, RegionInfoPass>) {
      postDominators.recalculate(function);
      frontier.releaseMemory();
      frontier.analyze(dominators);
      this->getRegionInfo().recalculate(function, &dominators, &postDominators, &frontier);
    }
    std::string name = function.getName().str();
    return this->run(name, {name}, &function, [&] { return this->skipFunction(function); });
  }
};

struct OnLoop : Declared<LoopPass> {
  using Declared::Declared;
  Loop *loop;
  LPPassManager *manager;

  void assignPassManager(PMStack &stack, PassManagerType top) override {
    Declared::assignPassManager(stack, top);
    Checked<LPPassManager, LoopInfoWrapperPass>::adopt(stack);
  }

  bool deletes() override {
    if (!spec.has("deletes", loop->getName().str()))
      return false;
    DominatorTree dominators(*loop->getHeader()->getParent());
    LoopInfo &loops = manager->getAnalysis<LoopInfoWrapperPass>().getLoopInfo();
    manager->markLoopAsDeleted(*loop);
    deleteDeadLoop(loop, &dominators, nullptr, &loops);
    return true;
  }

  bool runOnLoop(Loop *loop, LPPassManager &manager) override {
    this->loop = loop, this->manager = &manager;
    std::string name = loop->getHeader()->getName().str();
    return run(name, {name}, loop->getHeader()->getParent(), [&] { return skipLoop(loop); });
  }
};

struct OnRegion : Declared<RegionPass> {
  using Declared::Declared;

  void assignPassManager(PMStack &stack, PassManagerType top) override {
    Declared::assignPassManager(stack, top);
    Checked<RGPassManager, RegionInfoPass>::adopt(stack);
  }

  bool runOnRegion(Region *region, RGPassManager &) override {
    std::string name = region->getNameStr();
    return run(name, {name}, region->getEntry()->getParent(), [&] { return skipRegion(*region); });
  }
};

// LLVM creates a pass's missing requirements in order, all from one frame, and asserts at the lost
// one. What it creates from deeper frames is for the earlier ones.
static void stopAtLost(Spec &spec, void *frame) {
  static void *first = frame;
  if (&spec == lost && frame == first)
    emulateAssertion();
}

static Pass *create(Spec &spec) {
  if (joining && joining->getResolver())
    emulateAssertion(); // "Unable to schedule": the pass has joined, and still lacks this one.
  if (lost)
    stopAtLost(spec, __builtin_frame_address(0));
  char &id = idOf(spec.key);
  const std::string &kind = spec.one("kind");
  if (spec.key == "loops") return new OnFunction<LoopInfoWrapperPass>(spec);
  if (spec.key == "regions") return new OnFunction<RegionInfoPass>(spec);
  if (spec.key == "basiccg") return new OnModule<CallGraphWrapperPass>(spec);
  if (kind == "immutable") return new Declared<ImmutablePass>(spec, id);
  if (kind == "module") return new OnModule<>(spec, id);
  if (kind == "cgscc") return new OnSCC(spec, id);
  if (kind == "loop") return new OnLoop(spec, id);
  if (kind == "region") return new OnRegion(spec, id);
  return new OnFunction<>(spec, id);
}

// The registry wants a constructor that takes nothing, so each declaration gets its own.
template <size_t Index> static Pass *construct() { return create(declarations[Index]); }
template <size_t... Indices>
static PassInfo::NormalCtor_t constructor(size_t index, std::index_sequence<Indices...>) {
  static const PassInfo::NormalCtor_t all[] = {construct<Indices>...};
  return all[index];
}

static void registerAll(PassRegistry &registry) {
  initializeLoopInfoWrapperPassPass(registry);
  initializeRegionInfoPassPass(registry);
  initializeCallGraphWrapperPassPass(registry);
  // Some releases register passes as they load, which setPreservesCFG would then list.
  struct : PassRegistrationListener {
    void passEnumerate(const PassInfo *info) override {
      new (const_cast<PassInfo *>(info))
          PassInfo(info->getPassName(), "", info->getTypeInfo(), nullptr, false, false);
    }
  } notCFGOnly;
  registry.enumerateWith(&notCFGOnly);
  for (Spec &spec : declarations) {
    if (!spec.is("argument") || spec.has("kind", "group"))
      continue;
    void *old = const_cast<PassInfo *>(registry.getPassInfo(&idOf(spec.key)));
    auto *info = new (old ? old : operator new(sizeof(PassInfo)))
        PassInfo(spec.one("registered_name"), spec.one("argument"), &idOf(spec.key),
                 constructor(indexOf[spec.key], std::make_index_sequence<maxDeclarations>()),
                 spec.is("cfg_only"), spec.is("analysis"));
    if (!old)
      registry.registerPass(*info);
  }
#if LLVM_VERSION_MAJOR < 20
  for (Spec &spec : declarations) {
    bool group = spec.has("kind", "group");
    if (!group && !spec.is("implements"))
      continue;
    Spec &interface = group ? spec : declared(spec.one("implements"));
    char *id = &idOf(interface.key);
    registry.registerAnalysisGroup(id, group ? nullptr : &idOf(spec.key),
                                   *new PassInfo(interface.one("registered_name"), id),
                                   spec.is("default"));
  }
#endif
}

int main(int argc, char **argv) {
  LLVMContext context;
  auto module = setUp(argc, argv, context);
  theModule = module.get();
  registerAll(*PassRegistry::getPassRegistry());
  legacy::PassManager manager;
  for (Spec &entry : entries)
    manager.add(create(entry));
  manager.run(*module);
  std::_Exit(0);
}

// Observes the new pass manager, through its instrumentation callbacks and three hooks:
// AnalysisManager::getResultImpl, AnalysisManager::invalidate, and the destructors of results.

#pragma once

#include "hooks.h"
#include "recorder.h"
#include "llvm/IR/PassManagerImpl.h"
#include "llvm/Passes/PassBuilder.h"

// This library's own instantiations, which the hooks call in place of LLVM's.
#define INSTANTIATE(ManagerT, UnitT, ...)                                                          \
  template ManagerT::ResultConceptT &ManagerT::getResultImpl(AnalysisKey *, UnitT &,               \
                                                             ##__VA_ARGS__);                       \
  template void ManagerT::invalidate(UnitT &, const PreservedAnalyses &);
namespace llvm {
INSTANTIATE(ModuleAnalysisManager, Module)
INSTANTIATE(CGSCCAnalysisManager, LazyCallGraph::SCC, LazyCallGraph &)
INSTANTIATE(FunctionAnalysisManager, Function)
INSTANTIATE(LoopAnalysisManager, Loop, LoopStandardAnalysisResults &)
INSTANTIATE(MachineFunctionAnalysisManager, MachineFunction)
} // namespace llvm

namespace pmkit::new_manager {

using SCC = LazyCallGraph::SCC;
constexpr size_t DeletingDestructorSlot = 1;

struct AnalysisInfo {
  AnalysisKey *ID;
  StringRef Name;
  const char *Kind;
  uint32_t Row = 0;
  bool IsProbed = false;
};

struct LiveResult {
  uint32_t Analysis; // 0 for PassInstrumentationAnalysis, which lives until its unit is cleared.
  uint32_t Unit;
  CodeState *State;
};

// A position in the pipeline. A callback gives only the class, so a position is identified by its
// parent and by how often the class has occurred in the parent's current run.
struct Position {
  std::string Name;
  const char *Kind;
  uint32_t Row = 0;
  bool IsManager = false;
  bool IsRepeater = false; // It runs one child many times.
  bool HasRun = false;     // In the parent's current run.
  uint32_t LastChildUnit = 0;
  std::vector<std::unique_ptr<Position>> Children;

  void resetChildren() {
    for (auto &Child : Children)
      Child->HasRun = false;
  }
};

struct Observer {
  PassInstrumentationCallbacks *Callbacks = nullptr;
  Recorder *R = nullptr; // Created at the first pass.
  bool HasHooks = true;
  Position Root = {"", "module"};
  std::vector<Position *> Positions = {&Root};
  uint32_t LastLoopPass = 0;
  DenseMap<AnalysisKey *, AnalysisInfo> Analyses;
  DenseMap<const void *, LiveResult> LiveResults;
  DenseMap<uint64_t, uint32_t> PreservedSetRows;
  DenseMap<const SCC *, uint32_t> SCCUnits; // For the current call graph.
  StringMap<uint32_t> SCCUnitsByName;
  bool IsInvalidating = false, IsClearing = false; // The cause of the next destruction.

  bool isRunning() const { return Positions.size() > 1; }
};
inline Observer &O = *new Observer; // Never destroyed: a result can outlive this library's statics.

template <typename UnitT> constexpr const char *KindOf = "module";
template <> constexpr const char *KindOf<SCC> = "cgscc";
template <> constexpr const char *KindOf<Function> = "function";
template <> constexpr const char *KindOf<Loop> = "loop";
template <> constexpr const char *KindOf<MachineFunction> = "machine-function";

// The key of AllAnalysesOn<UnitT>.
template <typename UnitT> inline AnalysisSetKey *SetID = AllAnalysesOn<UnitT>::ID();
template <> inline AnalysisSetKey *SetID<MachineFunction> = nullptr;

// libLLVM does not export the key for machine functions. Its pass manager adds only that to none().
inline void findSetID(const void *) {}
inline void findSetID(MachineFunction *MF) {
  struct NonePass : PassInfoMixin<NonePass> {
    PreservedAnalyses run(MachineFunction &, MachineFunctionAnalysisManager &) { return {}; }
  };
  if (SetID<MachineFunction>)
    return;
  MachineFunctionAnalysisManager Analyses;
  Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  MachineFunctionPassManager Passes;
  Passes.addPass(NonePass());
  SetID<MachineFunction> = (AnalysisSetKey *)*Passes.run(*MF, Analyses).PreservedIDs.begin();
}

inline CodeState *getState(const void *) { return nullptr; }
inline CodeState *getState(const Function *F) { return &O.R->getState(*F); }
inline CodeState *getState(const MachineFunction *MF) {
  return &O.R->getMachineState(MF->getFunction(), MF);
}

template <typename UnitT> uint32_t getUnit(const UnitT &IR) { return getState(&IR)->Unit; }
inline uint32_t getUnit(const Module &) { return 0; }
inline uint32_t getUnit(const Loop &L) { return O.R->getLoopUnit(L); }
inline uint32_t getUnit(const SCC &C) {
  uint32_t &Unit = O.SCCUnits[&C];
  if (Unit)
    return Unit;
  std::string Name = C.getName();
  uint32_t &NamedUnit = O.SCCUnitsByName[Name];
  if (!NamedUnit) {
    json::Array Members;
    for (LazyCallGraph::Node &Node : C)
      Members.push_back(getUnit(Node.getFunction()));
    NamedUnit = O.R->addUnit("cgscc", Name, std::move(Members));
  }
  return Unit = NamedUnit;
}

using Scope = SmallVector<CodeState *, 2>;
template <typename UnitT> Scope getScope(const UnitT &IR) { return {getState(&IR)}; }
inline Scope getScope(const Module &) { return O.R->getModuleScope(); }
inline Scope getScope(const Loop &L) { return {getState(L.getHeader()->getParent())}; }
inline Scope getScope(const SCC &C) {
  Scope States;
  for (LazyCallGraph::Node &Node : C)
    States.push_back(getState(&Node.getFunction()));
  return States;
}

inline AnalysisKey *getFamilyID(bool IsMachine, int Family) {
  static AnalysisKey *const IDs[2][FamilyCount] = {
      {DominatorTreeAnalysis::ID(), PostDominatorTreeAnalysis::ID(), LoopAnalysis::ID()},
      {MachineDominatorTreeAnalysis::ID(), MachinePostDominatorTreeAnalysis::ID(),
       MachineLoopAnalysis::ID()}};
  return IDs[IsMachine][Family];
}

inline AnalysisFamily getFamily(AnalysisKey *ID) {
  for (int Family = 0; Family < FamilyCount; ++Family)
    if (ID == getFamilyID(false, Family) || ID == getFamilyID(true, Family))
      return AnalysisFamily(Family);
  return FamilyCount;
}

inline json::Object describePass(StringRef Name, const char *Kind, const char *Role) {
  StringRef Key = O.Callbacks->getPassNameForClassName(Name);
  return json::Object{{"key", toText(Key)}, {"name", toText(Name)}, {"kind", Kind}, {"role", Role}};
}

inline uint32_t getAnalysisRow(AnalysisKey *ID) {
  AnalysisInfo &Info = O.Analyses[ID];
  if (!Info.Row) {
    json::Object Fields = describePass(Info.Name, Info.Kind, "analysis");
    if (AnalysisFamily Family = getFamily(ID); Family != FamilyCount)
      Fields["break_flag"] = BrokeDomTree << Family;
    Info.Row = O.R->Passes.addRow(std::move(Fields));
  }
  return Info.Row;
}

// Returns the rows of the registered analyses among IDs. They are added by name, not by address.
template <typename RangeT> json::Array getAnalysisRows(const RangeT &IDs) {
  std::map<StringRef, AnalysisKey *> Sorted;
  for (void *ID : IDs)
    if (auto Entry = O.Analyses.find((AnalysisKey *)ID); Entry != O.Analyses.end())
      Sorted[Entry->second.Name] = Entry->first;
  json::Array Rows;
  for (auto [Name, ID] : Sorted)
    Rows.push_back(getAnalysisRow(ID));
  return Rows;
}

inline uint32_t getPreservedSetRow(const PreservedAnalyses &PA) {
  if (PA.areAllPreserved())
    return 0;
  uint64_t Key = 0;
  for (void *ID : PA.PreservedIDs)
    Key += hashItems(ID, true);
  for (void *ID : PA.NotPreservedAnalysisIDs)
    Key += hashItems(ID, false);
  uint32_t &Row = O.PreservedSetRows[Key];
  if (Row)
    return Row;
  json::Array Levels;
  for (auto [ID, Kind] : {std::pair{SetID<Module>, KindOf<Module>},
                          {SetID<SCC>, KindOf<SCC>},
                          {SetID<Function>, KindOf<Function>},
                          {SetID<Loop>, KindOf<Loop>},
                          {SetID<MachineFunction>, KindOf<MachineFunction>}})
    if (PA.PreservedIDs.contains(ID))
      Levels.push_back(Kind);
  return Row = O.R->PreservedSets.addRow(
             json::Object{{"all", PA.PreservedIDs.contains(&PreservedAnalyses::AllAnalysesKey)},
                          {"cfg", PA.PreservedIDs.contains(CFGAnalyses::ID())},
                          {"levels", std::move(Levels)},
                          {"analyses", getAnalysisRows(PA.PreservedIDs)},
                          {"abandoned", getAnalysisRows(PA.NotPreservedAnalysisIDs)}});
}

inline Position &findPosition(StringRef Name, const char *Kind, uint32_t Unit) {
  Position &Parent = *O.Positions.back();
  // A wrapper may run its inner pipeline on each of its inner units.
  if (std::exchange(Parent.LastChildUnit, Unit) != Unit && StringRef(Parent.Kind) != Kind)
    Parent.resetChildren();
  for (auto &Child : Parent.Children)
    if (!Child->HasRun && Child->Name == Name) {
      Child->HasRun = !Parent.IsRepeater;
      return *Child;
    }
  Position &Child = *Parent.Children.emplace_back(new Position{Name.str(), Kind});
  StringRef Class = Name.split('<').first;
  Child.IsManager = Class.ends_with("PassManager") || Class.ends_with("PassAdaptor");
  Child.IsRepeater = Class.ends_with("PassAdaptor") || Class.ends_with("RepeatedPass");
  Child.HasRun = !Parent.IsRepeater;
  json::Object Fields = describePass(Name, Kind, Child.IsManager ? "manager" : "pass");
  Fields["parent"] = Parent.Row;
  Child.Row = O.R->Passes.addRow(std::move(Fields));
  return Child;
}

inline void endPass(const PreservedAnalyses &PA, uint16_t Flags) {
  Recorder::Pause Pause(*O.R);
  Position &Pass = *O.Positions.back();
  bool IsLoopPass = StringRef(Pass.Kind) == KindOf<Loop>;
  auto IsClaimed = [&](const CodeState &State, int Family) {
    // The loop adaptor preserves the dominator tree and loop info on behalf of every loop pass.
    auto Checker = PA.getChecker(getFamilyID(State.IsMachine, Family));
    AnalysisSetKey *LevelID = State.IsMachine ? SetID<MachineFunction> : SetID<Function>;
    return Checker.preserved() || Checker.preservedSet<CFGAnalyses>() ||
           PA.allAnalysesInSetPreserved(LevelID) || (IsLoopPass && Family != PostDomTreeFamily);
  };
  Flags |= O.R->measureScope(!PA.areAllPreserved(), !(Flags & Deleted), IsClaimed);
  O.R->endPass(Flags, getPreservedSetRow(PA));
  O.LastLoopPass = IsLoopPass ? Pass.Row : 0;
  O.Positions.pop_back();
}

// Loop managers and the loop adaptor apply a pass's PreservedAnalyses after its last callback.
inline uint32_t getResponsiblePass() {
  return O.LastLoopPass ? O.LastLoopPass : O.Positions.back()->Row;
}

inline void destroyResult(void *Result) {
  if (auto Entry = O.LiveResults.find(Result); Entry != O.LiveResults.end()) {
    auto [Analysis, Unit, State] = Entry->second;
    O.LiveResults.erase(Entry);
    Recorder::Pause Pause(*O.R);
    O.R->discardResult(State, Analysis);
    Opcode Op = !Analysis ? Clear : std::exchange(O.IsInvalidating, false) ? Invalidate : Free;
    uint16_t Flags = Op == Clear && std::exchange(O.IsClearing, false) ? Explicit : 0;
    if (O.isRunning())
      O.R->emitRecord({Op, Flags, Analysis, Unit, getResponsiblePass()});
  }
  callOriginal<void>(Result, DeletingDestructorSlot);
}

inline void trackResult(const void *Result, LiveResult Live) {
  O.LiveResults[Result] = Live;
  hookVirtual(Result, DeletingDestructorSlot, destroyResult);
}

// The callbacks and hooks for one kind of unit.
template <typename UnitT, typename... ExtraTs> struct Level {
  using ManagerT = AnalysisManager<UnitT, ExtraTs...>;
  using ResultT = typename ManagerT::ResultConceptT;
  static inline ManagerT *Manager = nullptr;
  static inline StringMap<AnalysisKey *> &AnalysisIDs = *new StringMap<AnalysisKey *>;

  static void attachManager(ManagerT &AM) {
    Manager = &AM;
    O.HasHooks &= redirectMember(&ManagerT::getResultImpl, getResult) &&
                  redirectMember(&ManagerT::invalidate, invalidate);
  }

  static void indexAnalyses() {
    if (Manager)
      for (auto &[ID, Pass] : Manager->AnalysisPasses) {
        O.Analyses.try_emplace(ID, AnalysisInfo{ID, Pass->name(), KindOf<UnitT>});
        AnalysisIDs[Pass->name()] = ID;
      }
  }

  static ResultT &getResult(ManagerT *AM, AnalysisKey *ID, UnitT &IR, ExtraTs... Extras) {
    if (ResultT *Cached = AM->getCachedResultImpl(ID, IR)) {
      if (LiveResult Live = O.LiveResults.lookup(Cached); Live.Analysis)
        O.R->addHit(Live.Analysis, Live.Unit);
      return *Cached;
    }
    ResultT &Result = AM->getResultImpl(ID, IR, Extras...);
    if (ID == PassInstrumentationAnalysis::ID() && AM == Manager && O.isRunning()) {
      Recorder::Pause Pause(*O.R);
      trackMarker(IR);
    }
    return Result;
  }

  // PassInstrumentationAnalysis is computed before any other analysis of a unit, without callbacks.
  static void trackMarker(UnitT &IR) {
    ResultT *Marker = Manager->getCachedResultImpl(PassInstrumentationAnalysis::ID(), IR);
    if (Marker && O.HasHooks && !O.LiveResults.contains(Marker))
      trackResult(Marker, {0, getUnit(IR), nullptr});
  }

  static void invalidate(ManagerT *AM, UnitT &IR, const PreservedAnalyses &PA) {
    if (PA.allAnalysesInSetPreserved(SetID<UnitT>))
      return;
    // A unit without PassInstrumentationAnalysis has no results, and may be deleted.
    if (auto *Marker = AM->getCachedResultImpl(PassInstrumentationAnalysis::ID(), IR))
      if (AM == Manager && O.HasHooks && O.isRunning()) {
        uint32_t Unit = O.LiveResults.lookup(Marker).Unit;
        O.R->emitRecord({Apply, 0, getResponsiblePass(), Unit, getPreservedSetRow(PA)});
      }
    AM->invalidate(IR, PA);
  }

  // Asks a result's `invalidate` what it survives. A proxy's has side effects.
  static void probeResult(AnalysisKey *ID, ResultT &Result, UnitT &IR) {
    auto IsInvalidated = [&](const PreservedAnalyses &PA, AnalysisKey *InvalidDependency) {
      SmallDenseMap<AnalysisKey *, bool, 8> Verdicts;
      for (auto &Entry : Manager->AnalysisPasses)
        Verdicts[Entry.first] = Entry.first == InvalidDependency;
      typename ManagerT::Invalidator Invalidator(Verdicts, Manager->AnalysisResults);
      return Result.invalidate(IR, PA, Invalidator);
    };
    PreservedAnalyses Self = PreservedAnalyses::none().preserve(ID);
    std::vector<AnalysisKey *> Dependencies;
    if (!IsInvalidated(Self, nullptr))
      for (auto &Entry : Manager->AnalysisPasses)
        if (Entry.first != ID && IsInvalidated(Self, Entry.first))
          Dependencies.push_back(Entry.first);
    bool IsStateless = !IsInvalidated(PreservedAnalyses::none(), nullptr);
    bool SurvivesCFG = !IsInvalidated(PreservedAnalyses::allInSet<CFGAnalyses>(), nullptr);
    O.R->Passes.updateRow(getAnalysisRow(ID),
                          json::Object{{"stateless", IsStateless},
                                       {"cfg_only", SurvivesCFG && !IsStateless},
                                       {"dependencies", getAnalysisRows(Dependencies)}});
  }

  template <typename AnalysisT>
  using ModelT = detail::AnalysisResultModel<UnitT, AnalysisT, typename AnalysisT::Result,
                                             typename ManagerT::Invalidator>;

  // Returns a view of Result if ID is one of AnalysisTs.
  template <typename... AnalysisTs> static ResultView getView(AnalysisKey *ID, ResultT &Result) {
    ResultView View;
    ((View = ID == AnalysisTs::ID() ? &static_cast<ModelT<AnalysisTs> &>(Result).Result : View),
     ...);
    return View;
  }

  static void beginPass(StringRef Name, UnitT &IR, bool IsSkipped) {
    findSetID(&IR);
    uint32_t Unit = getUnit(IR);
    Position &Pass = findPosition(Name, KindOf<UnitT>, Unit);
    O.LastLoopPass = 0;
    if (IsSkipped)
      return O.R->emitRecord({Skip, 0, Pass.Row, Unit});
    Pass.resetChildren();
    O.Positions.push_back(&Pass);
    O.R->beginPass(Pass.Row, Unit, Pass.IsManager ? Scope() : getScope(IR), asLoop(&IR));
  }

  static void beginAnalysis(StringRef Name, UnitT &IR) {
    if (!AnalysisIDs.contains(Name))
      indexAnalyses(); // A pass can register an analysis while it runs.
    trackMarker(IR);
    O.R->beginAnalysis(getAnalysisRow(AnalysisIDs.lookup(Name)), getUnit(IR));
  }

  static void endAnalysis(UnitT &IR) {
    auto &[ID, Result] = Manager->AnalysisResultLists[&IR].back();
    if (AnalysisInfo &Info = O.Analyses[ID];
        !std::exchange(Info.IsProbed, true) && !Info.Name.contains("Proxy"))
      probeResult(ID, *Result, IR);
    if (ID == LazyCallGraphAnalysis::ID())
      O.SCCUnits.clear();
    ResultView View;
    if constexpr (std::is_same_v<UnitT, Function>)
      View = getView<DominatorTreeAnalysis, PostDominatorTreeAnalysis, LoopAnalysis,
                     BranchProbabilityAnalysis, BlockFrequencyAnalysis>(ID, *Result);
    if constexpr (std::is_same_v<UnitT, MachineFunction>)
      View = getView<MachineDominatorTreeAnalysis, MachinePostDominatorTreeAnalysis,
                     MachineLoopAnalysis, MachineBlockFrequencyAnalysis>(ID, *Result);
    const Frame &Top = O.R->Stack.back();
    trackResult(Result.get(), {Top.Subject, Top.Unit, getState(&IR)});
    O.R->endAnalysis(ID, getState(&IR), View, getFamily(ID));
  }
};

template <typename CallbackT> void forEachLevel(CallbackT Callback) {
  Callback(Level<Function>(), (Function *)nullptr);
  Callback(Level<Loop, LoopStandardAnalysisResults &>(), (Loop *)nullptr);
  Callback(Level<MachineFunction>(), (MachineFunction *)nullptr);
  Callback(Level<SCC, LazyCallGraph &>(), (SCC *)nullptr);
  Callback(Level<Module>(), (Module *)nullptr);
}

// Calls Callback with the Level and the unit that IR holds.
template <typename CallbackT> void visitUnit(Any &IR, CallbackT Callback) {
  if (!O.R) {
    O.R = new Recorder(const_cast<Module &>(*any_cast<const Module *>(IR)), "new", O.HasHooks);
    forEachLevel([](auto Level, auto *) { Level.indexAnalyses(); });
  }
  Recorder::Pause Pause(*O.R);
  forEachLevel([&](auto Level, auto *Tag) {
    using UnitT = std::remove_pointer_t<decltype(Tag)>;
    if (auto *Unit = any_cast<const UnitT *>(&IR))
      Callback(Level, const_cast<UnitT &>(**Unit));
  });
}

inline void registerCallbacks(PassBuilder &Builder) {
  if (O.Callbacks)
    return;
  forEachLevel([&](auto Level, auto *) {
    std::function<void(typename decltype(Level)::ManagerT &)> Attach = Level.attachManager;
    Builder.registerAnalysisRegistrationCallback(Attach);
  });
  auto &Callbacks = *(O.Callbacks = Builder.getPassInstrumentationCallbacks());
  Callbacks.registerBeforeNonSkippedPassCallback([](StringRef Name, Any IR) {
    visitUnit(IR, [&](auto Level, auto &Unit) { Level.beginPass(Name, Unit, false); });
  });
  Callbacks.registerBeforeSkippedPassCallback([](StringRef Name, Any IR) {
    visitUnit(IR, [&](auto Level, auto &Unit) { Level.beginPass(Name, Unit, true); });
  });
  Callbacks.registerAfterPassCallback(
      [](StringRef, Any, const PreservedAnalyses &PA) { endPass(PA, 0); });
  Callbacks.registerAfterPassInvalidatedCallback(
      [](StringRef, const PreservedAnalyses &PA) { endPass(PA, Deleted); });
  Callbacks.registerBeforeAnalysisCallback([](StringRef Name, Any IR) {
    visitUnit(IR, [&](auto Level, auto &Unit) { Level.beginAnalysis(Name, Unit); });
  });
  Callbacks.registerAfterAnalysisCallback([](StringRef, Any IR) {
    visitUnit(IR, [](auto Level, auto &Unit) { Level.endAnalysis(Unit); });
  });
  Callbacks.registerAnalysisInvalidatedCallback([](StringRef, Any) { O.IsInvalidating = true; });
  Callbacks.registerAnalysesClearedCallback([](StringRef) { O.IsClearing = true; });
}

// llc 22 does not give its PassBuilder to plugins, so this intercepts the first call on it.
inline void interceptPassBuilder() {
  static Redirection Interception(
      "_ZN4llvm11PassBuilder22registerModuleAnalysesERNS_15AnalysisManagerINS_6ModuleEJEEE",
      +[](PassBuilder *Builder, ModuleAnalysisManager &AM) {
        Interception.setEnabled(false);
        registerCallbacks(*Builder);
        Builder->registerModuleAnalyses(AM);
      });
}

} // namespace pmkit::new_manager

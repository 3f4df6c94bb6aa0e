// The part of the recorder that both pass managers share: runs, units, changes and verification.

#pragma once

#include "code_state.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"
#include <deque>
#include <time.h>

namespace pmkit {

// Without --function, IR is stored for every function of a module within these limits.
constexpr unsigned MaxDefaultFunctions = 100, MaxDefaultInstructions = 5000;
// A pass's first faults in other functions store the CFG before and after.
constexpr unsigned MaxFaultSnapshots = 3;

// Around a loop pass, only the loop is hashed if it is the smaller part by this many blocks.
constexpr unsigned MinBlocksOutsideLoop = 50;

// Approximates the thread's CPU clock, which needs a system call. It reads the monotonic clock, and
// subtracts the time spent off the CPU only after an interval that is long enough to contain any.
class Clock {
  static constexpr int64_t MinPreemptionNanoseconds = 100000;
  int64_t Last = readClock(CLOCK_MONOTONIC), OffCPU = Last - readClock(CLOCK_THREAD_CPUTIME_ID);

  static int64_t readClock(clockid_t ID) {
    timespec Time;
    clock_gettime(ID, &Time);
    return Time.tv_sec * int64_t(1000000000) + Time.tv_nsec;
  }

public:
  // Returns the nanoseconds since the previous call.
  int64_t takeInterval() {
    int64_t Now = readClock(CLOCK_MONOTONIC), Interval = Now - std::exchange(Last, Now);
    if (Interval < MinPreemptionNanoseconds)
      return Interval;
    int64_t Previous = std::exchange(OffCPU, Now - readClock(CLOCK_THREAD_CPUTIME_ID));
    return std::clamp<int64_t>(Interval - (OffCPU - Previous), 0, Interval);
  }
};

// A pass, manager or analysis that is running.
struct Frame {
  uint32_t Subject, Unit;
  int64_t Nanoseconds = 0;
  SmallVector<CodeState *, 2> Scope; // The code that it may change.
  const Loop *HashedLoop = nullptr;  // If only this part of Scope was hashed, into LoopHashes.
  CodeHashes LoopHashes;
};

inline std::string getBlockName(const BasicBlock &Block) {
  return Block.hasName() ? Block.getName().str() : "bb." + std::to_string(Block.getNumber());
}

inline const Loop *asLoop(const void *) { return nullptr; }
inline const Loop *asLoop(const Loop *L) { return L; }

using ClaimPredicate = function_ref<bool(const CodeState &, AnalysisFamily)>;

class Recorder {
  MappedFile RecordFile{"records"}, TableFile{"tables"};
  Table HitSets{TableFile, "hit_sets"}, Snapshots{TableFile, "snapshots"};
  Clock Timer;
  uint64_t Epoch = 1; // It advances after each run that may have changed code.

  std::deque<CodeState> States;
  DenseMap<const Function *, CodeState *> FunctionStates;
  StringSet<> ChosenNames;
  bool AreAllChosen = false;
  DenseMap<uint32_t, unsigned> FaultCounts;
  DenseMap<std::pair<const void *, uint32_t>, std::optional<uint64_t>> ComputedHashes;

  uint32_t HitUnit = 0;
  SmallVector<std::pair<uint32_t, uint32_t>, 16> PendingHits;
  DenseMap<uint64_t, uint32_t> HitSetRows;

  void appendRecord(const Record &R) { RecordFile.append({(const char *)&R, sizeof R}); }

  void flushHits() {
    Hash Key;
    for (auto [Analysis, Count] : PendingHits)
      Key.add(Analysis, Count);
    auto [Entry, IsNew] = HitSetRows.try_emplace(Key.Value);
    if (IsNew) {
      json::Array Pairs;
      for (auto [Analysis, Count] : PendingHits)
        Pairs.push_back(json::Array{Analysis, Count});
      Entry->second = HitSets.addRow(json::Object{{"pairs", std::move(Pairs)}});
    }
    PendingHits.clear();
    appendRecord({Hits, 0, Stack.back().Subject, HitUnit, Entry->second});
  }

  // PMKIT_RECORD_FUNCTIONS has one name per line: a symbol, or a C++ name without parameters.
  void chooseFunctions(Module &M) {
    SmallVector<StringRef> Names;
    StringRef(getenv("PMKIT_RECORD_FUNCTIONS")).split(Names, '\n', -1, false);
    unsigned DefinitionCount = count_if(M, [](Function &F) { return !F.isDeclaration(); });
    if (Names.empty()) {
      AreAllChosen = DefinitionCount <= MaxDefaultFunctions &&
                     M.getInstructionCount() <= MaxDefaultInstructions;
      return;
    }
    StringSet<> Requested(from_range, Names), Found;
    for (Function &F : M.getFunctionDefs()) {
      std::string Demangled = demangle(F.getName());
      StringRef Signature = Demangled;
      for (StringRef Name : {F.getName(), Signature, Signature.split('(').first})
        if (Requested.contains(Name))
          Found.insert(Name), ChosenNames.insert(F.getName());
    }
    for (StringRef Name : Names)
      if (!Found.contains(Name) && *getenv("PMKIT_RECORD_REQUIRE_FUNCTIONS")) {
        json::Array Defined;
        for (Function &F : M.getFunctionDefs())
          Defined.push_back(toText(F.getName()));
        Header.updateRow(0, json::Object{{"unknown_function", toText(Name)},
                                         {"defined_functions", std::move(Defined)}});
        _Exit(2);
      }
  }

  void addSnapshot(const CodeState &State, uint32_t Subject, json::Object Fields) {
    emitRecord({Snapshot, 0, Subject, State.Unit, Snapshots.addRow(std::move(Fields))});
  }

  // Returns whether a result that IsClaimed is stale.
  bool verifyResults(CodeState &State, uint32_t Subject, ClaimPredicate IsClaimed) {
    bool HasFalseClaim = false;
    for (AnalysisFamily Family : {DomTreeFamily, PostDomTreeFamily, LoopsFamily}) {
      TrackedResult &Result = State.Results[Family];
      if (Result.IsStale || (!Result.View.Object && Result.DiscardEpoch != Epoch))
        continue;
      if (Result.View.Object)
        Result.LastHash = Result.View.computeHash();
      bool IsEqual = Result.LastHash == State.References.Results[Family];
      if (!IsEqual && Family == PostDomTreeFamily && State.References.HasInfiniteLoop &&
          State.PreviousCFG.empty())
        continue;
      bool IsPreserved = Result.View.Object && IsClaimed(State, Family);
      Result.IsStale = !IsEqual;
      HasFalseClaim |= IsPreserved && !IsEqual;
      uint16_t Flags = (IsEqual ? Equal : Different) | (IsPreserved ? Preserved : 0);
      emitRecord({Verify, Flags, Result.Analysis, State.Unit, Subject});
    }
    return HasFalseClaim;
  }

  // Records how Subject changed State, and returns the flags. Subject 0 stands for an unknown pass.
  uint16_t measureChange(CodeState &State, uint32_t Subject, bool IsReported,
                         ClaimPredicate IsClaimed) {
    if (State.isDeleted())
      return IRChanged | InstructionsChanged;
    bool IsFirstScan = !State.ScanEpoch;
    uint16_t Flags = State.scanCode(Subject && IsReported);
    if (Flags && !IsFirstScan)
      emitRecord({Change, uint16_t(Flags | (IsReported ? Reported : 0)), Subject, State.Unit});
    if (Flags && State.IsChosen && (!State.IsMachine || State.MF))
      addSnapshot(State, Subject, State.printSnapshot());
    if (IsFirstScan || !State.hasBlocks() || !(Flags || (Subject && IsReported)))
      return Flags;
    bool IsFaulty = verifyResults(State, Subject, IsClaimed) || (!IsReported && Flags & CFGChanged);
    if (IsFaulty && !State.IsChosen && FaultCounts[Subject]++ < MaxFaultSnapshots) {
      const FlatCFG &Before = State.PreviousCFG.empty() ? State.CFG : State.PreviousCFG;
      addSnapshot(State, 0, makeSnapshot(Before));
      addSnapshot(State, Subject, makeSnapshot(State.CFG));
    }
    return Flags;
  }

  // Measures a loop pass by its loop, which avoids quadratic time in a function with many loops.
  // Returns nothing if the CFG changed there, which needs a scan of the whole function.
  std::optional<uint16_t> measureLoopChange(const Frame &Run, bool IsReported) {
    CodeHashes Hashes = hashCode(*Run.HashedLoop);
    if (Hashes.Edges != Run.LoopHashes.Edges)
      return std::nullopt;
    CodeState &State = *Run.Scope.front();
    uint16_t Flags = Hashes.compareCode(Run.LoopHashes);
    State.IsPartlyScanned = true;
    State.HasUnscannedChanges |= Flags || IsReported;
    if (Flags)
      emitRecord({Change, uint16_t(Flags | (IsReported ? Reported : 0)), Run.Subject, State.Unit});
    return Flags;
  }

  void pushFrame(Opcode Op, uint32_t Subject, uint32_t Unit, ArrayRef<CodeState *> Scope,
                 const Loop *L) {
    if (L && (Scope.empty() || Scope[0]->IsChosen ||
              Scope[0]->Hashes.BlockCount < 2 * L->getNumBlocks() + MinBlocksOutsideLoop))
      L = nullptr;
    for (CodeState *State : Scope)
      if (State->ScanEpoch != Epoch || (State->IsPartlyScanned && !L)) {
        measureChange(*State, 0, true, [](auto &, auto) { return false; });
        State->ScanEpoch = Epoch;
      }
    emitRecord({Op, 0, Subject, Unit, Op == Compute ? Stack.back().Subject : 0});
    Stack.push_back({Subject, Unit, 0, {Scope.begin(), Scope.end()}, L});
    if (L)
      Stack.back().LoopHashes = hashCode(*L);
  }

  void popFrame(Opcode Op, uint16_t Flags, uint32_t Detail) {
    const Frame &Top = Stack.back();
    emitRecord({Op, Flags, Top.Subject, Top.Unit, Detail, Top.Nanoseconds * 1e-9f});
    Stack.pop_back();
  }

public:
  Table Header{TableFile, "header"}, Passes{TableFile, "passes"}, Units{TableFile, "units"},
      PreservedSets{TableFile, "preserved_sets"};
  std::vector<Frame> Stack = {{0, 0}}; // The first frame is the top-level manager.
  CodeState ModuleState;

  // Excludes the recorder's own work, for the lifetime of this object, from the time of a run.
  struct Pause {
    Recorder &R;
    explicit Pause(Recorder &R) : R(R) { R.Stack.back().Nanoseconds += R.Timer.takeInterval(); }
    ~Pause() { R.Timer.takeInterval(); }
  };

  Recorder(Module &M, const char *Manager, bool HasCacheHits) {
    Header.addRow(json::Object{{"manager", Manager},
                               {"triple", M.getTargetTriple().str()},
                               {"has_cache_hits", HasCacheHits}});
    Passes.addRow(json::Object{{"name", "PassManager"}, {"kind", "module"}, {"role", "manager"}});
    Units.addRow(json::Object{{"kind", "module"}, {"name", ""}});
    PreservedSets.addRow(json::Object{{"all", true}});
    ModuleState.M = &M;
    chooseFunctions(M);
  }

  void emitRecord(const Record &R) {
    if (!PendingHits.empty())
      flushHits();
    appendRecord(R);
  }

  void addHit(uint32_t Analysis, uint32_t Unit) {
    if (!PendingHits.empty() && Unit != HitUnit)
      flushHits();
    HitUnit = Unit;
    for (auto &Entry : PendingHits)
      if (Entry.first == Analysis)
        return void(++Entry.second);
    PendingHits.push_back({Analysis, 1});
  }

  uint32_t addUnit(const char *Kind, StringRef Name, json::Array Functions = json::Array()) {
    return Units.addRow(
        json::Object{{"kind", Kind}, {"name", toText(Name)}, {"functions", std::move(Functions)}});
  }

  CodeState &getState(const Function &F) {
    CodeState *&State = FunctionStates[&F];
    if (!State || State->isDeleted()) {
      State = &States.emplace_back();
      State->Unit = addUnit("function", F.getName());
      State->Handle = const_cast<Function *>(&F);
      State->IsChosen = AreAllChosen || ChosenNames.contains(F.getName());
    }
    return *State;
  }

  CodeState &getMachineState(const Function &F, const MachineFunction *MF) {
    CodeState &Parent = getState(F);
    CodeState *&State = Parent.MachineState;
    if (!State) {
      State = &States.emplace_back();
      State->Unit = addUnit("machine-function", F.getName(), json::Array{Parent.Unit});
      State->Handle = Parent.Handle;
      State->IsMachine = true, State->IsChosen = Parent.IsChosen;
    }
    State->MF = const_cast<MachineFunction *>(MF);
    return *State;
  }

  uint32_t getLoopUnit(const Loop &L) {
    const BasicBlock &Header = *L.getHeader();
    CodeState &State = getState(*Header.getParent());
    uint32_t &Unit = State.LoopUnits[&L];
    uint32_t &HeaderUnit = State.LoopUnitsByHeader[hashItems(&Header, Header.getNumber())];
    if (!Unit && !(Unit = HeaderUnit))
      Unit = addUnit("loop", getBlockName(Header), json::Array{State.Unit});
    return HeaderUnit = Unit;
  }

  SmallVector<CodeState *, 2> getModuleScope() {
    SmallVector<CodeState *, 2> Scope = {&ModuleState};
    for (Function &F : ModuleState.M->getFunctionDefs())
      Scope.push_back(&getState(F));
    return Scope;
  }

  void beginPass(uint32_t Pass, uint32_t Unit, ArrayRef<CodeState *> Scope, const Loop *L) {
    pushFrame(Begin, Pass, Unit, Scope, L);
  }

  // Measures the scope of the running pass or analysis, and returns the flags for its End record.
  uint16_t measureScope(bool IsReported, bool IsUnitAlive, ClaimPredicate IsClaimed) {
    Frame &Top = Stack.back();
    uint16_t Flags = IsReported ? Reported : 0;
    for (CodeState *State : Top.Scope) {
      std::optional<uint16_t> LoopFlags;
      if (Top.HashedLoop && IsUnitAlive)
        LoopFlags = measureLoopChange(Top, IsReported);
      Flags |= LoopFlags ? *LoopFlags : measureChange(*State, Top.Subject, IsReported, IsClaimed);
      State->ScanEpoch = Epoch + 1;
    }
    Epoch += !Top.Scope.empty();
    return Flags;
  }

  void endPass(uint16_t Flags, uint32_t PreservedSet) { popFrame(End, Flags, PreservedSet); }

  void beginAnalysis(uint32_t Analysis, uint32_t Unit, ArrayRef<CodeState *> Scope = {}) {
    pushFrame(Compute, Analysis, Unit, Scope, nullptr);
  }

  // Ends the computation of the analysis ID. If View is not empty, the result can be compared, and
  // if Family is not FamilyCount, State verifies it until discardResult is called.
  void endAnalysis(const void *ID, CodeState *State, ResultView View, AnalysisFamily Family) {
    auto [Entry, IsFirst] = ComputedHashes.try_emplace({ID, Stack.back().Unit});
    uint16_t Flags = IsFirst ? 0 : Recomputed;
    std::optional<uint64_t> Previous = Entry->second;
    Entry->second = View.Object ? std::optional(View.computeHash()) : std::nullopt;
    if (View.Object && Family != FamilyCount) {
      TrackedResult &Result = State->Results[Family];
      if (Previous)
        Previous = Result.LastHash;
      Result = {Stack.back().Subject, View, *Entry->second};
      if (Family == LoopsFamily)
        State->LoopUnits.clear();
    }
    if (Previous && Entry->second)
      Flags |= Previous == Entry->second ? Equal : Different;
    popFrame(Computed, Flags, Stack.end()[-2].Subject);
  }

  void discardResult(CodeState *State, uint32_t Analysis) {
    if (State)
      for (TrackedResult &Result : State->Results)
        if (Result.Analysis == Analysis && Result.View.Object) {
          Result.LastHash = std::exchange(Result.View, {}).computeHash();
          Result.DiscardEpoch = Epoch;
        }
  }
};

} // namespace pmkit

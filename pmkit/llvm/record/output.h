// The recorder's output: the records of docs/recording-format.md, and rows of its tables.
// assembly.py assembles the two files into a recording.

#pragma once

#include "llvm/Support/JSON.h"
#include <fcntl.h>
#include <sys/mman.h>

namespace pmkit {
using namespace llvm;

enum Opcode : uint16_t {
  Begin = 1, End, Skip, Compute, Computed, Hits, Invalidate, Free, Change, Verify, Snapshot, Apply,
  Clear
};

enum Flag : uint16_t {
  IRChanged = 1 << 0,
  InstructionsChanged = 1 << 1,
  CFGChanged = 1 << 2,
  BrokeDomTree = 1 << 3, // The next two bits are for the other AnalysisFamily values.
  Reported = 1 << 6,
  Deleted = 1 << 7,
  Recomputed = 1 << 8,
  Equal = 1 << 9,
  Different = 1 << 10,
  Preserved = 1 << 11,
  Explicit = 1 << 12,
};

struct Record {
  uint16_t Opcode, Flags;
  uint32_t Subject, Unit, Detail;
  float Seconds;
};

// An append-only file, padded with zeros. A shared mapping survives any death of the process.
class MappedFile {
  static constexpr size_t WindowSize = sizeof(Record) << 16;
  int Descriptor;
  char *Window = nullptr;
  size_t FileSize = 0, UsedSize = WindowSize;

  void mapNextWindow() {
    if (Window)
      munmap(Window, WindowSize);
    int Error = posix_fallocate(Descriptor, FileSize, WindowSize);
    Window = (char *)mmap(nullptr, WindowSize, PROT_WRITE, MAP_SHARED, Descriptor, FileSize);
    if (Error || Window == MAP_FAILED) {
      errs() << "pmkit: cannot write a temporary file: " << strerror(Error ? Error : errno) << "\n";
      _Exit(2);
    }
    FileSize += WindowSize;
    UsedSize = 0;
  }

public:
  explicit MappedFile(const char *Name) {
    std::string Path = std::string(getenv("PMKIT_RECORD_DIRECTORY")) + "/" + Name;
    Descriptor = open(Path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  }

  void append(StringRef Data) {
    while (!Data.empty()) {
      if (UsedSize == WindowSize)
        mapNextWindow();
      size_t Size = std::min(Data.size(), WindowSize - UsedSize);
      memcpy(Window + UsedSize, Data.data(), Size);
      UsedSize += Size;
      Data = Data.drop_front(Size);
    }
  }
};

inline json::Value toText(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

class Table {
  MappedFile &File;
  const char *Name;
  uint32_t RowCount = 0;

public:
  Table(MappedFile &File, const char *Name) : File(File), Name(Name) {}

  void updateRow(uint32_t Index, json::Object Fields) {
    std::string Line;
    raw_string_ostream(Line) << json::Value(json::Array{Name, Index, std::move(Fields)}) << "\n";
    File.append(Line);
  }

  uint32_t addRow(json::Object Fields) {
    updateRow(RowCount, std::move(Fields));
    return RowCount++;
  }
};

} // namespace pmkit

// Compiles CUDA C that is given at run time into a host library, and loads it. The libraries are
// cached beside the emulator, so each source is built once for all test runs.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "emulator.h"

namespace emu {
namespace {

std::string own_folder() {
  Dl_info self;
  dladdr(reinterpret_cast<void *>(own_folder), &self);
  return std::filesystem::absolute(self.dli_fname).parent_path();
}

std::string shell_word(const std::string &word) {
  std::string text = "'";
  for (char c : word) text += c == '\'' ? "'\\''" : std::string(1, c);
  return text + "'";
}

void build(const std::string &text, bool unfused, const std::string &library) {
  std::string source = library + "." + std::to_string(getpid()) + ".cu";
  std::ofstream(source) << text;
  std::string command = "env -u LD_PRELOAD " + shell_word(own_folder() + "/compile") + " " + shell_word(source) + " " +
                        shell_word(library) + (unfused ? " off" : " fast");
  if (system(command.c_str())) die("%s does not build for the host; runtime.h may lack a function of CUDA", source.c_str());
  remove(source.c_str());
}

} // namespace

const Kernel *compile(const Source &source) {
  static std::map<std::string, Kernel> loaded;
  std::string text = "#line 1 \"kernel.cu\"\n" + source.text + "\nEXPORT(" + source.entry + ")\n";
  std::string name = std::to_string(std::hash<std::string>{}(text)) + (source.unfused ? "-unfused" : "");
  if (loaded.count(name)) return &loaded[name];

  std::string library = own_folder() + "/built/" + name + ".so";
  if (access(library.c_str(), R_OK)) build(text, source.unfused, library);
  void *handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *exported = handle ? dlsym(handle, "emulator_export") : nullptr;
  if (!exported) die("%s", dlerror());
  reinterpret_cast<void (*)(Kernel *)>(exported)(&loaded[name]);
  loaded[name].source = source.text;
  return &loaded[name];
}

} // namespace emu

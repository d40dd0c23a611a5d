// What REGRAFT_PLUGIN would have defined under another version of the interface.

#include <cstdlib>

extern "C" int regraft_plugin_interface() { return 0; }
extern "C" void regraft_plugin_register() { std::abort(); }

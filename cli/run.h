#pragma once

namespace regraft::cli {

/// Carries out a command line, flushes its output and gives its exit status. The models that it
/// read are left for the end of the process to free.
int run(int argc, char** argv);

}  // namespace regraft::cli

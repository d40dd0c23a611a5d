// Applies a rule set to a graph from C++: embed hlo/all-to-all in.hlo out.hlo

#include <regraft/regraft.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: embed RULES INPUT OUTPUT\n";
    return 2;
  }
  try {
    const regraft::Rules rules = regraft::Rules::load(argv[1]);
    regraft::Model model = regraft::Model::read(argv[2]);
    const regraft::Report report = model.apply(rules);
    model.write(argv[3]);
    for (const auto& count : report.rules) std::cout << count.rule << ": " << count.applied << '\n';
  } catch (const regraft::Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}

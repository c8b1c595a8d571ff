#include <sheaf/range.hpp>

int main(int argc, char** /*argv*/) { return sheaf::range(10, 3, -argc).size() == 7 ? 0 : 1; }

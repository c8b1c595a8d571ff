#include <CLI/CLI.hpp>

#include <cstdio>

#include "../verify/driver/kernel_runner.hpp"
#include "commands.hpp"

namespace sheaf::cli {
namespace {

constexpr const char* verify_footer = R"(Examples:
  sheaf verify --device opencl --html report.html
  sheaf verify --device opencl --function exp --type float --exhaustive
  sheaf verify --device cuda --function queries
  sheaf verify --device opencl --source mine.cl --entry fast_exp --reference exp --ulp 4 --domain=-87:88

The exit status is 0 if all that ran passed, 1 if something failed, and 2 if nothing could run.)";

/// An option that may be repeated, with one value each time.
template <class T>
CLI::Option* add_list(CLI::App& to, const char* name, std::vector<T>& values, const char* kind,
                      const char* help) {
  return to.add_option(name, values, help)->type_name(kind)->allow_extra_args(false);
}

void add_choice(CLI::App& app, verify_request& asked) {
  app.option_defaults()->group("What to check");
  app.add_option("--device", asked.how.device, "cpu, opencl, cuda, opencl:N or cuda:N")
      ->type_name("NAME")
      ->capture_default_str();
  add_list(app, "--function", asked.functions, "NAME",
           "Built-ins, such as exp,log, or queries. Default: all")
      ->delimiter(',');
  add_list(app, "--type", asked.types, "NAME", "float, double, char, uchar ... ulong. Default: all")
      ->delimiter(',');
  add_list(app, "--width", asked.how.widths, "N",
           "1, 2, 3, 4, 8 or 16. Default: all, or 1 if exhaustive")
      ->delimiter(',');
  app.add_flag("--list", asked.list, "List the built-ins and their types");
}

void add_inputs(CLI::App& app, verify_request& asked) {
  app.option_defaults()->group("Inputs");
  app.add_flag("--exhaustive", asked.how.exhaustive,
               "Try every input, where there are at most 2^32");
  app.add_option("--samples", asked.how.samples, "Random inputs for each function and type")
      ->type_name("N")
      ->capture_default_str();
  app.add_option("--seed", asked.how.seed, "Chooses the random inputs")
      ->check(CLI::Validator(CLI::NonNegativeNumber).description(""))
      ->type_name("N")
      ->capture_default_str();
  add_list(app, "--domain", asked.domains, "MIN:MAX", "Once for all arguments, or once for each")
      ->delimiter(',');
  add_list(app, "--input", asked.how.inputs, "X[,Y[,Z]]", "Try only these arguments");
}

void add_own_function(CLI::App& app, verify_request& asked) {
  app.option_defaults()->group("Your own function (by default float, at width 1)");
  CLI::Option* source = app.add_option("--source", asked.source, "OpenCL C or CUDA that defines it")
                            ->type_name("FILE")
                            ->check(CLI::Validator(CLI::ExistingPath).description(""))
                            ->excludes("--function");
  source->needs(
      app.add_option("--entry", asked.entry, "Its name")->type_name("NAME")->needs(source));
  source->needs(app.add_option("--reference", asked.reference, "The built-in that it should equal")
                    ->type_name("NAME")
                    ->needs(source));
  app.add_option_function<double>(
         "--ulp", [&](double limit) { asked.ulp = limit; },
         "The error allowed. 0: correctly rounded. Default: the built-in's")
      ->type_name("N")
      ->needs(source);
  app.add_flag("--strict-edges", asked.strict_edges,
               "Even with --ulp, allow no error in fixed results, such as exp(0)")
      ->needs(source);
  add_list(app, "--header", asked.headers, "FILE", "Goes before the source")->needs(source);
}

void add_compiling(CLI::App& app, verify_request& asked) {
  app.option_defaults()->group("Compiling and running");
  add_list(app, "--build-option", asked.how.build_options, "WORD",
           "For the compiler, as in --build-option=-DN=3");
  app.add_flag("--flush-subnormals", asked.how.flush_subnormals,
               "Compile with flushing, and allow for it");
  CLI::Option* only = app.add_flag("--compile-only", asked.how.compile_only,
                                   "Run nothing. For cuda, this needs no GPU");
  app.add_option("--capability", asked.how.capability, "The compute capability to compile for")
      ->type_name("N")
      ->capture_default_str()
      ->needs(only);
  app.add_option("--timeout", asked.how.timeout, "After this long, a call is taken to hang")
      ->type_name("SECONDS")
      ->capture_default_str();
  app.add_flag_callback(
      "--no-cache", [&] { asked.how.use_cache = false; },
      "Neither read nor write the kernel cache");
}

int run(int count, char** words) {
  if (count == 2 && std::string_view(words[1]) == verify::worker_word) verify::serve_runner();
  CLI::App app("Measures what a device's arithmetic really gives.", "sheaf");
  app.set_version_flag("--version", "sheaf " SHEAF_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  const CLI::App* devices = app.add_subcommand("devices", "List the devices on this machine");
  CLI::App& verify = *app.add_subcommand(
      "verify", "Check a device's functions, or your own, against exact results");
  verify.footer(verify_footer);

  verify_request asked;
  asked.how.program = *words;
  asked.how.worker = "/proc/self/exe";
  for (const auto add : {add_choice, add_inputs, add_own_function, add_compiling})
    add(verify, asked);
  verify.option_defaults()->group("Reports (- is standard output)");
  verify.add_option("--json", asked.json, "Every result, for programs")->type_name("FILE");
  verify.add_option("--html", asked.html, "A page that plots error against input")
      ->type_name("FILE");

  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? succeeded : could_not_run;
  }
  if (devices->parsed()) return devices_command();
  if (verify.parsed()) return verify_command(asked);
  std::fputs(app.help().c_str(), stderr);
  return could_not_run;
}

}  // namespace
}  // namespace sheaf::cli

int main(int count, char** words) {
  try {
    return sheaf::cli::run(count, words);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return sheaf::cli::could_not_run;
  }
}

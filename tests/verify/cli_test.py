"""The sheaf program, as its users run it. SHEAF names the program."""

import json
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path

SHEAF = os.environ["SHEAF"]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def sheaf(self, words, *more, status=0, before=(), **environment):
        done = subprocess.run(
            [*before, SHEAF, *words.split(), *more],
            cwd=self.folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def results(self, words, *more, **settings):
        done = self.sheaf(f"verify --samples 2000 --json - {words}", *more, **settings)
        return json.loads(done.stdout)["results"]


class Program(Case):
    def test_tells_of_itself(self):
        self.assertRegex(self.sheaf("--version").stdout, r"^sheaf \d+\.\d+")
        self.assertIn("--exhaustive", self.sheaf("verify --help").stdout)
        self.assertRegex(self.sheaf("devices").stdout, r"(?s)^cpu .*\nopencl:0 ")
        self.assertRegex(self.sheaf("verify --list").stdout, r"\nexp +float double\n")

    def test_finds_the_worst_exp_of_a_range(self):
        (row,) = self.results("--function exp --type float --exhaustive --domain=-6:-5.5")
        self.assertEqual(
            (row["status"], row["exhaustive"], row["inputs"]), ("pass", True, 2**20 + 1)
        )
        self.assertEqual(row["worst_input"], ["-0x1.762532p+2"])
        self.assertAlmostEqual(row["max_ulp"], 0.95, 2)

    def test_replays_a_failure_that_needs_its_neighbour(self):
        name = 'it\'s $(a) "b".cl'
        (self.folder / name).write_text(
            "float2 f(float2 x) { return x.x == 2 && x.y != 2 ? (float2)(2, N) : fabs(x); }"
        )
        options = "--entry f --reference fabs --width 2 --build-option=-DN=(7) --html out.html"
        (row,) = self.results(options, "--source", name, status=1)
        failure = row["failures"][0]
        again = subprocess.run(failure["replay"], shell=True, cwd=self.folder, capture_output=True)
        self.assertEqual(again.returncode, 1, again.stderr)
        self.assertRegex(again.stdout.decode(), r"actual +0x1.cp\+2")
        self.assertIn("<svg", (self.folder / "out.html").read_text())

    def test_replays_a_failure_that_needs_its_place(self):
        (self.folder / "f.cl").write_text(
            "float f(float x) { return get_global_id(0) == 1000 ? 7 : fabs(x); }"
        )
        for domain in (":", "-3:0.1"):
            (row,) = self.results(
                f"--source f.cl --entry f --reference fabs --domain={domain}", status=1
            )
            failure = row["failures"][0]
            again = subprocess.run(
                failure["replay"], shell=True, cwd=self.folder, capture_output=True
            )
            self.assertEqual(again.returncode, 1, again.stderr)
            self.assertIn(f"input     {failure['input'][0]}", again.stdout.decode())

    def test_counts_an_input_of_a_sweep_once(self):
        (self.folder / "f.cl").write_text("float f(float x) { return x == 1 ? 7 : x; }")
        words = "--source f.cl --entry f --reference fabs --exhaustive --domain=1:1.001"
        self.assertEqual(self.results(words, status=1)[0]["failed"], 1)

    def test_holds_own_functions_to_fixed_results_unless_they_have_a_limit(self):
        (self.folder / "f.cl").write_text(
            "float f(float x) { return x == 0 ? 1.0000001f : exp(x); }"
        )
        self.results("--source f.cl --entry f --reference exp", status=1)
        self.results("--source f.cl --entry f --reference exp --ulp 3")

    def test_sees_a_change_in_a_file_that_the_compiler_reads(self):
        words = "--source f.cl --entry f --reference fabs"
        for directive in ("#include", "#import", "#inc\\\nlude"):
            (self.folder / "f.cl").write_text(
                f'{directive} "g.h"\nfloat f(float x) {{ return G; }}'
            )
            for body, status in (("fabs(x)", 0), ("x", 1)):
                (self.folder / "g.h").write_text(f"#define G {body}\n")
                self.results(words, f"--build-option=-I{self.folder}", status=status)

    def test_exits_2_if_its_report_is_lost(self):
        command = [SHEAF, "verify", "--device=cpu", "--function=fabs", "--samples=9", "--json=-"]
        with Path("/dev/full").open("w") as full:
            self.assertEqual(
                subprocess.run(command, stdout=full, stderr=subprocess.PIPE).returncode, 2
            )

    def test_goes_on_after_a_failure(self):
        flush = "--build-option=-cl-denorms-are-zero"
        words = "--function multiply,fabs --type float --width 1"
        for kernels in ("compiled", "cached"):
            rows = self.results(words, flush, status=1, SHEAF_CACHE_DIR=str(self.folder))
            self.assertEqual([row["status"] for row in rows], ["fail", "pass"], kernels)

    def test_goes_on_after_a_hang_and_a_crash(self):
        (self.folder / "f.cl").write_text("""
            SHEAF_OVERLOAD float f(float x) { volatile float y = x; while (y == 3) {} return x; }
            SHEAF_OVERLOAD float2 f(float2 x) { if (x.y == 3) *(global int*)8 = 1; return x; }
            SHEAF_OVERLOAD float4 f(float4 x) { return x; }""")
        words = "--source f.cl --entry f --reference fabs --domain=1:4 --width 1,2,4 --timeout 0.5"
        hang, crash, right = self.results(words, status=1)
        self.assertEqual(hang["failures"][0]["cause"], "the kernel doesn't end within the timeout")
        self.assertEqual(hang["failures"][0]["input"], ["0x1.8p+1"])
        self.assertEqual(crash["failures"][0]["cause"], "the kernel crashes")
        self.assertTrue(crash["failures"][0]["replay"].endswith("--input=0x1.8p+1"))
        self.assertEqual(right["status"], "pass")

    def test_exits_2_with_the_cause(self):
        (self.folder / "bad.cl").write_text("\nfloat f(float x) { return nope; }")
        for words, cause in {
            "--device metal": "opencl:0 (",
            "--function exq": "exp, exp10",
            "--function exp --domain=1:0": "is empty",
            "--function exp --domain=a:1": "is no number",
            "--source bad.cl --entry f --reference exp": "bad.cl:2:27",
            "--source gone.cl --entry f --reference exp": "gone.cl",
            "--source . --entry f --reference exp": "can't read",
            "--source bad.cl": "requires",
            "--json no/folder.json": "can't write",
            "--json same --html ./same": "also uses",
            "--source bad.cl --entry f --reference exp --json bad.cl": "also uses",
            "--device cpu --function rootn": "nothing ran: the C library has no such function",
            "--device cpu --function queries": "nothing ran: the CPU is the reference for queries",
            "--function queries --build-option=-w": "queries take no compiler options",
            "--function queries --type float": "take no type",
            "--samples many": "--samples",
            "--seed -1": "--seed",
        }.items():
            with self.subTest(words):
                self.assertIn(cause, self.sheaf(f"verify {words}", status=2).stderr)

    def test_runs_with_no_driver(self):
        hidden = {"OCL_ICD_VENDORS": str(self.folder)}
        self.assertNotIn("opencl", self.sheaf("devices", **hidden).stdout)
        self.assertIn("no device opencl:0", self.sheaf("verify", status=2, **hidden).stderr)

    def test_shares_its_cache_among_processes(self):
        command = [SHEAF, "verify", "--function=fabs", "--type=float", "--width=1", "--samples=9"]
        environment = os.environ | {"SHEAF_CACHE_DIR": "", "XDG_CACHE_HOME": str(self.folder)}
        for _ in range(2):
            runs = [
                subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
                for _ in range(3)
            ]
            self.assertEqual([run.wait() for run in runs], [0, 0, 0])
            (entry,) = (self.folder / "sheaf").iterdir()
            self.assertGreater(entry.stat().st_size, 1000)
            entry.write_bytes(b"damaged" * 9)

    def test_shows_progress_only_on_a_terminal(self):
        words = "verify --device cpu --function fabs --samples 9"
        self.assertEqual(self.sheaf(words).stderr, "")
        screen, terminal = pty.openpty()
        subprocess.run(
            [SHEAF, *words.split()], stdout=subprocess.DEVNULL, stderr=terminal, check=True
        )
        self.assertRegex(os.read(screen, 4096).decode(), r"\[ +\] +0% 0:00 fabs")


class Queries(Case):
    def broken(self, flags):
        """PoCL adds these flags to each kernel that it compiles."""
        return {"POCL_EXTRA_BUILD_FLAGS": flags, "POCL_KERNEL_CACHE": "0"}

    def test_passes_with_the_device_doing_the_work(self):
        rows = self.results("--function queries --seed 7")
        self.assertEqual([(row["status"], row["max_ulp"]) for row in rows], [("pass", 0)] * 9)
        inputs = {row["function"]: row["inputs"] for row in rows}
        for name in ("query_integers", "query_decimals", "query_floats"):
            self.assertEqual(inputs[name], 5632 + 2000)
        self.assertIn(inputs["query_spills"], range(2000, 7000))

    def test_names_and_replays_a_wrong_operator(self):
        # A right kernel is then in the cache, and mustn't be taken.
        self.results("--function query_floats")
        wrong = self.broken("-D_cl_floor=_cl_trunc")
        words = "--function query_floats --no-cache --html out.html"
        (row,) = self.results(words, status=1, **wrong)
        self.assertEqual(
            {one["cause"] for one in row["failures"]}, {"x.floor() differs from the CPU's"}
        )
        failure = row["failures"][0]
        self.assertRegex(failure["input"][0], r"^row \d+: x=-0x0.0+1p-1022$")
        self.assertEqual((failure["expected"], failure["actual"]), (["-0x1p+0"], ["-0x0p+0"]))
        self.assertIn(failure["input"][0], (self.folder / "out.html").read_text())
        again = self.sheaf(
            failure["replay"][failure["replay"].index("verify --device") :], status=1, **wrong
        )
        self.assertIn(f"input     {failure['input'][0]}", again.stdout)

    def test_names_wrong_aggregates(self):
        for flags, aggregates in {
            "-cl-unsafe-math-optimizations": ["((large * sign) + small).sum()", "close.var(1)"],
            "-D_cl_atom_max=_cl_atom_min": ["x.nanmin()"],
        }.items():
            words = "--function query_no_keys --no-cache"
            (row,) = self.results(words, status=1, **self.broken(flags))
            self.assertEqual(
                [one["cause"].split(" differs")[0] for one in row["failures"]], aggregates
            )

    def test_fails_a_device_that_leaves_its_rows_to_the_host(self):
        # Most products then seem to overflow.
        wrong = self.broken("-D_cl_mul_hi=_cl_max")
        (row,) = self.results("--function query_decimals --no-cache", status=1, **wrong)
        self.assertIn("leaves rows to the host", row["failures"][-1]["cause"])

    def test_goes_on_after_a_hang(self):
        rows = self.results("--function query_floats,query_no_keys --timeout 1e-5", status=1)
        causes = [row["failures"][0]["cause"] for row in rows]
        self.assertEqual(causes, ["sheaf verify: the driver doesn't answer"] * 2)


class WithoutQueries(Case):
    def test_says_what_the_build_lacks(self):
        self.assertIn("SHEAF_QUERY=ON", self.sheaf("verify --function queries", status=2).stderr)


class Oclgrind(Case):
    def test_finds_no_fault_in_the_kernels(self):
        checked = ["oclgrind", "--data-races", "--check-api", "--log", "faults"]
        self.assertIn("Oclgrind", self.sheaf("devices", before=checked).stdout)
        words = "--function upsample,modf,any --type char,float --domain=1:3"
        rows = self.results(words, before=checked)
        self.assertEqual([row["status"] for row in rows], ["pass"] * 18)
        self.assertEqual((self.folder / "faults").read_text(), "")


class Nvrtc(Case):
    def test_compiles_every_kernel(self):
        rows = self.results("--device cuda --compile-only --no-cache")
        reasons = [row["reason"] for row in rows if row["measure"] != "identical"]
        self.assertEqual(rows[-1]["reason"], "a query's kernel is made only as it runs")
        self.assertEqual(set(reasons), {"compiled, and not run", "CUDA has no such function"})
        self.assertGreater(reasons.count("compiled, and not run"), 150)

    def test_blames_a_driver_that_runs_nothing(self):
        path = os.environ["FAKE_DRIVER_DIR"] + ":" + os.environ["LD_LIBRARY_PATH"]
        words = "--device cuda:1 --function sincos --type float --no-cache"
        (row,) = self.results(words, status=1, LD_LIBRARY_PATH=path)
        self.assertEqual(row["failures"][0]["cause"], "a result was never written")
        self.assertEqual(row["failed"], row["inputs"])


if __name__ == "__main__":
    unittest.main()

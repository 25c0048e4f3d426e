package e2e

import (
	"cmp"
	"maps"
	"os"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// The tests named TestToolchain... each build an image of their own, so only `scripts/test --toolchains` runs them.
func newLanguageProject(t *testing.T, files Files) *Project {
	t.Helper()
	if os.Getenv("RALPH_TEST_TOOLCHAINS") == "" {
		t.Skip("scripts/test --toolchains runs this")
	}
	t.Parallel()
	files = maps.Clone(files)
	files[".ralph/prd.json"] = PlanOf(2)
	files[".ralph/config.yaml"] += NoFixes
	return newDockerProject(t, files)
}

// inShell returns what a command prints in a box.
func inShell(p *Project, command ...string) string {
	p.Helper()
	stdout, _ := p.Exec(0, append([]string{"shell", "--agent=custom", "--trust", "--"}, command...)...)
	return stdout
}

// A language is how the agent works on a small project that has a sum, as "a + b", and a test of it.
type language struct {
	// addDouble is a script that adds a function and its test.
	addDouble string
	// breakSum is a script for a sum that is written in another way.
	breakSum string
	// sumTest and doubleTest are parts of the tests' names.
	sumTest, doubleTest string
}

// goesThroughTheLoop has one feature proved, and a second that breaks the sum rejected.
func (l language) goesThroughTheLoop(p *Project) *Session {
	p.Helper()
	s := p.Run(4, `case $RALPH_FEATURE_ID in
001) `+l.addDouble+`
;;
002) `+cmp.Or(l.breakSum, `git grep -lF 'a + b' | xargs sed -i 's/a + b/a - b/'`)+` ;;
esac`, "--max-iterations=2", "--trust")

	accepted := s.One("iteration.accepted")
	Equal(p, "grade", accepted.Proof+accepted.ProofNote, "proven")
	Contains(p, strings.Join(accepted.ProofTests, "\n"), l.doubleTest)
	Equal(p, "the rejected feature", s.One("iteration.rejected").Feature, "002")
	Contains(p, strings.Join(s.LastFailure("test").Failures, "\n"), l.sumTest)
	Lacks(p, s.Gates("clean"), "!")
	Equal(p, "refused hosts", len(s.All("host.refused")), 0)
	return s
}

var (
	javaSources = Files{
		".gitignore": "target/\nbuild/\n.gradle/\n",
		"src/main/java/calc/Calc.java": "package calc;\n\npublic class Calc {\n" +
			"    static int sum(int a, int b) {\n        return a + b;\n    }\n}\n",
		"src/test/java/calc/SumTest.java": "package calc;\npublic class SumTest {\n" +
			"    @org.junit.Test public void adds() { org.junit.Assert.assertEquals(5, Calc.sum(2, 3)); }\n}\n",
	}
	java = language{
		addDouble: `sed -i '$d' src/main/java/calc/Calc.java
			printf '    static int twice(int a) {\n        return a * 2;\n    }\n}\n' >>src/main/java/calc/Calc.java
			sed 's/SumTest/TwiceTest/; s/adds/doubles/; s/5, Calc.sum(2, 3)/8, Calc.twice(4)/' \
				src/test/java/calc/SumTest.java >src/test/java/calc/TwiceTest.java`,
		sumTest:    "calc.SumTest > adds",
		doubleTest: "calc.TwiceTest > doubles",
	}
)

func withFiles(files, more Files) Files {
	all := maps.Clone(files)
	maps.Copy(all, more)
	return all
}

const pom = `<project><modelVersion>4.0.0</modelVersion>
<groupId>example</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.release>17</maven.compiler.release></properties>
<dependencies><dependency>
<groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope>
</dependency></dependencies></project>`

func TestToolchainMaven(t *testing.T) {
	p := newLanguageProject(t, withFiles(javaSources, Files{"pom.xml": pom}))
	Contains(t, java.goesThroughTheLoop(p).Text("notice"), "Java 17.", "Maven 3.9.")
}

// Kotlin's compiler is a plugin of the build, so it needs nothing more in the image.
func TestToolchainKotlin(t *testing.T) {
	const plugin = `<dependency><groupId>org.jetbrains.kotlin</groupId><artifactId>kotlin-stdlib</artifactId>
<version>2.1.0</version></dependency></dependencies>
<build><sourceDirectory>src/main/kotlin</sourceDirectory><testSourceDirectory>src/test/kotlin</testSourceDirectory>
<plugins><plugin><groupId>org.jetbrains.kotlin</groupId><artifactId>kotlin-maven-plugin</artifactId>
<version>2.1.0</version><extensions>true</extensions></plugin></plugins></build>`
	p := newLanguageProject(t, Files{
		".gitignore":              "target/\n",
		"pom.xml":                 strings.Replace(pom, "</dependencies>", plugin, 1),
		"src/main/kotlin/Calc.kt": "fun sum(a: Int, b: Int): Int {\n    return a + b\n}\n",
		"src/test/kotlin/SumTest.kt": "class SumTest {\n" +
			"    @org.junit.Test fun adds() = org.junit.Assert.assertEquals(5, sum(2, 3))\n}\n",
	})
	language{
		addDouble: `printf 'fun twice(a: Int): Int {\n    return a * 2\n}\n' >>src/main/kotlin/Calc.kt
			sed 's/SumTest/TwiceTest/; s/adds/doubles/; s/5, sum(2, 3)/8, twice(4)/' \
				src/test/kotlin/SumTest.kt >src/test/kotlin/TwiceTest.kt`,
		sumTest:    "SumTest > adds",
		doubleTest: "TwiceTest > doubles",
	}.goesThroughTheLoop(p)
}

var gradleBuild = Files{
	".gitignore":      "build/\n.gradle/\n",
	"settings.gradle": "",
	"build.gradle": "plugins { id 'java' }\nrepositories { mavenCentral() }\n" +
		"java.toolchain.languageVersion = JavaLanguageVersion.of(11)\n" +
		"dependencies { testImplementation 'junit:junit:4.13.2' }\n",
	"gradle/wrapper/gradle-wrapper.properties": `distributionUrl=https\://downloads.test/gradle-8.5-bin.zip` + "\n",
}

func TestToolchainGradle(t *testing.T) {
	p := newLanguageProject(t, withFiles(javaSources, gradleBuild))
	Contains(t, java.goesThroughTheLoop(p).Text("notice"), "Gradle 8.", "Java for Gradle's toolchain 11.")

	// The wrapper's own download cannot be reached.
	Contains(t, inShell(p, "sh", "-c", `cp -r . /tmp/copy; cd /tmp/copy
		gradle --quiet wrapper --no-validate-url --gradle-distribution-url https://downloads.test/gradle-8.5-bin.zip
		./gradlew --version`), "Gradle 8.")
}

var (
	cSources = Files{
		"calc.h":           "int sum(int a, int b);\n",
		"calc.c":           "#include \"calc.h\"\n\nint sum(int a, int b) {\n    return a + b;\n}\n",
		"tests/sum_test.c": "#include \"../calc.h\"\nint main(void) { return sum(2, 3) != 5; }\n",
	}
	cDouble = `echo 'int twice(int a);' >>calc.h; printf 'int twice(int a) {\n    return a * 2;\n}\n' >>calc.c
		sed 's/sum(2, 3) != 5/twice(4) != 8/' tests/sum_test.c >tests/twice_test.c
		`
)

func TestToolchainMeson(t *testing.T) {
	p := newLanguageProject(t, withFiles(cSources, Files{"meson.build": "project('calc', 'c')\n" +
		"test('sum', executable('sum', 'calc.c', 'tests/sum_test.c'))\n"}))
	addDouble := cDouble + `sed -i '$p; $s/sum/twice/g' meson.build`
	language{addDouble: addDouble, sumTest: "sum", doubleTest: "twice"}.goesThroughTheLoop(p)
}

func TestToolchainCMake(t *testing.T) {
	p := newLanguageProject(t, withFiles(cSources, Files{"CMakeLists.txt": "cmake_minimum_required(VERSION 3.1)\n" +
		"project(calc C)\noption(CALC_BUILD_TESTS \"\" OFF)\nif(NOT CALC_BUILD_TESTS)\nreturn()\nendif()\n" +
		"enable_testing()\nadd_executable(sum calc.c tests/sum_test.c)\nadd_test(sum sum)\n"}))
	addDouble := cDouble + `tail -n 2 CMakeLists.txt | sed s/sum/twice/g >/tmp/more; cat /tmp/more >>CMakeLists.txt`
	language{addDouble: addDouble, sumTest: "sum", doubleTest: "twice"}.goesThroughTheLoop(p)
}

func TestToolchainGoogleTest(t *testing.T) {
	p := newLanguageProject(t, Files{
		"CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(calc CXX)
include(FetchContent)
set(BUILD_GMOCK OFF)
FetchContent_Declare(googletest URL https://downloads.test/googletest.zip)
FetchContent_MakeAvailable(googletest)
enable_testing()
add_executable(tests tests/calc_test.cpp)
target_link_libraries(tests GTest::gtest_main)
include(GoogleTest)
gtest_discover_tests(tests)
`,
		"calc.hpp": "inline int sum(int a, int b) {\n    return a + b;\n}\n",
		"tests/calc_test.cpp": "#include <gtest/gtest.h>\n#include \"../calc.hpp\"\n" +
			"TEST(Calc, Adds) { EXPECT_EQ(sum(2, 3), 5); }\n",
	})
	language{
		addDouble: `printf 'inline int twice(int a) {\n    return a * 2;\n}\n' >>calc.hpp
			echo 'TEST(Calc, Doubles) { EXPECT_EQ(twice(4), 8); }' >>tests/calc_test.cpp`,
		sumTest:    "Calc.Adds",
		doubleTest: "Calc.Doubles",
	}.goesThroughTheLoop(p)
}

func TestToolchainRust(t *testing.T) {
	p := newLanguageProject(t, Files{
		".gitignore": "target\nCargo.lock\n",
		"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"1.0.0\"\nedition = \"2021\"\nrust-version = \"1.70\"\n" +
			"[dependencies]\nitoa = \"1\"\n",
		"src/lib.rs":   "pub fn sum(a: i32, b: i32) -> i32 {\n    a + b\n}\n",
		"tests/sum.rs": "#[test]\nfn adds() {\n    assert_eq!(calc::sum(2, 3), 5);\n}\n",
	})
	language{
		addDouble: `printf 'pub fn twice(a: i32) -> i32 {\n    a * 2\n}\n' >>src/lib.rs
			echo '#[test] fn doubles() { assert_eq!(calc::twice(4), 8); }' >tests/twice.rs`,
		sumTest:    "adds",
		doubleTest: "doubles",
	}.goesThroughTheLoop(p)
}

var (
	pythonSources = Files{
		"calc.py":           "def add(a, b):\n    return a + b\n",
		"tests/test_sum.py": "from calc import add\n\n\ndef test_adds():\n    assert add(2, 3) == 5\n",
	}
	python = language{
		addDouble: `printf '\n\ndef twice(a):\n    return a * 2\n' >>calc.py
			printf 'import calc\n\n\ndef test_doubles():\n    assert calc.twice(4) == 8\n' >tests/test_twice.py`,
		sumTest:    "test_adds",
		doubleTest: "test_doubles",
	}
)

func TestToolchainTaskRunners(t *testing.T) {
	const pytest = "python3 -m pytest"
	for command, files := range map[string]Files{
		"just test":     {"justfile": "test *options:\n    " + pytest + " {{options}}\n"},
		"task test":     {"Taskfile.yml": "version: '3'\ntasks:\n  test: " + pytest + "\n"},
		"mise run test": {"mise.toml": "[tools]\npython = '3.13'\n[tasks]\ntest = '" + pytest + "'\n"},
		"tox run":       {"tox.ini": "[testenv]\nskip_install = true\ndeps = pytest\ncommands = " + pytest + "\n"},
		"nox": {"noxfile.py": "import nox\n@nox.session(python=['3.8', '3.9'])\ndef tests(session):\n" +
			"    session.install('pytest')\n    session.run('python', '-m', 'pytest')\n"},
	} {
		t.Run(command, func(t *testing.T) {
			p := newLanguageProject(t, withFiles(pythonSources, files))
			Contains(t, python.goesThroughTheLoop(p).Text("notice"), "Gates: test ("+command)
		})
	}
}

func TestToolchainMonorepos(t *testing.T) {
	for tool, file := range map[string]string{
		"turbo": `{"tasks": {"test": {}}}`,
		"nx":    `{"targetDefaults": {"test": {}}}`,
	} {
		t.Run(tool, func(t *testing.T) {
			p := newLanguageProject(t, Files{
				".gitignore":   "node_modules\n.turbo\n.nx\npackage-lock.json\n",
				tool + ".json": file,
				"package.json": `{"name": "all", "workspaces": ["packages/*"], ` +
					`"devDependencies": {"` + tool + `": "*"},` +
					`"packageManager": "npm@11.6.2"}`,
				"packages/calc/package.json": `{"name": "calc", "scripts": {"test": "node --test"}}`,
				"packages/calc/calc.js":      "exports.sum = (a, b) => a + b\n",
				"packages/calc/sum.test.js": "const calc = require('./calc')\n" +
					"require('node:test')('adds', t => t.assert.equal(calc.sum(2, 3), 5))\n",
			})
			s := language{
				addDouble: `cd packages/calc; printf 'exports.twice = function (a) {\n  return a * 2\n}\n' >>calc.js
					sed 's/adds/doubles/; s/sum(2, 3), 5/twice(4), 8/' sum.test.js >twice.test.js`,
				sumTest:    "adds",
				doubleTest: "doubles",
			}.goesThroughTheLoop(p)
			Contains(t, s.Text("notice"), "Gates: test ("+tool+" run")
		})
	}
}

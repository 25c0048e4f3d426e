package toolchains

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const pomFile = "pom.xml"

var (
	gradleFiles  = []string{"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"}
	jvmManifests = append([]string{pomFile, "libs.versions.toml"}, gradleFiles...)
)

var jvm = &Toolchain{
	Name:          "jvm",
	title:         "Java or Kotlin",
	manifests:     jvmManifests,
	inputs:        jvmManifests,
	needsManifest: true,
	detect:        detectJVM,
	image: &imageInstall{
		markers:   append([]string{pomFile}, gradleFiles...),
		tools:     []*tool{javaTool, gradleJavaTool, mavenTool, gradleTool},
		script:    jvmScript,
		arguments: jvmArguments,
	},
	wrappers: map[string]string{"mvn": "mvnw", "gradle": "gradlew"},
	caches: []Cache{
		{Variable: "MAVEN_USER_HOME", Folder: ".m2"},
		{
			Variable:  "GRADLE_USER_HOME",
			Folder:    ".gradle",
			Untrusted: []string{"init.d", "init.gradle", "init.gradle.kts", "gradle.properties"},
		},
	},
	tests:   testFiles{extensions: []string{".java", ".kt", ".scala", ".groovy"}},
	runners: []testRunner{mavenRunner},
	reports: "**/{target/surefire-reports,target/failsafe-reports,build/test-results/*}/TEST-*.xml",
	checkers: []*Checker{
		{Name: "mvn", Kind: gate.Test, aliases: []string{"./mvnw"}, Settings: []string{".mvn/{maven,jvm}.config"}},
		{Name: "gradle", Kind: gate.Test, aliases: []string{"./gradlew"}},
	},
}

// detectJVM leaves a module to the build in the folder above it.
func detectJVM(d directory) *detection {
	isBuild := func(around directory) bool { return around.has(pomFile) || around.has(gradleFiles...) }
	if !isBuild(d) || slices.ContainsFunc(d.above(), isBuild) {
		return nil
	}
	found := &detection{
		file:    pomFile,
		tools:   []gate.Gate{newGate(gate.Test, "mvn --batch-mode --no-transfer-progress --fail-at-end test")},
		install: &Install{Command: "mvn --batch-mode --quiet validate", Inputs: d.below(jvmManifests...)},
	}
	if !d.has(pomFile) {
		found.file = d.first(gradleFiles...)
		found.tools[0].Command = "gradle --console=plain --continue " + gradleTestTasks(d)
		found.install.Command = "gradle --quiet help >/dev/null"
	}
	return found
}

// gradleTestTasks first removes the last results, since Gradle would skip the tests and write no report.
func gradleTestTasks(d directory) string {
	isMultiplatform := func(name string) bool { return strings.Contains(d.tree.Read(name), "multiplatform") }
	if slices.ContainsFunc(d.below("build.gradle*"), isMultiplatform) {
		return "--no-build-cache cleanJvmTest jvmTest"
	}
	return "--no-build-cache cleanTest test"
}

var mavenRunner = testRunner{
	start:    lazy.Regexp(`^(mvnw?) .*\btest\b`),
	switches: lazy.Regexp(`^(-[BqeUVo]|-ntp|-fae|-D.*|--(batch-mode|no-transfer-progress|fail-at-end|quiet))$`),
	dropped:  lazy.Regexp(`^-Dtest$`),
	// Most modules have none of the chosen classes.
	goingOn:        "-Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false",
	target:         testClassOf,
	joinTargets:    func(classes []string) string { return "-Dtest=" + strings.Join(classes, ",") },
	keepsArguments: true,
}

var testClass = lazy.Regexp(`src/test/\w+/(?:.*/)?(Test\w*|\w+(?:Tests?|TestCase))\.\w+$`)

func testClassOf(_ directory, file string) (string, bool) {
	class := firstGroup(testClass)(file)
	return class, class != "" && !helperName.MatchString(class)
}

package toolchains

import (
	"cmp"
	"crypto/md5" //nolint:gosec // it is how Gradle names a folder
	_ "embed"    // for the install script
	"math/big"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains/release"
)

//go:embed jvm.sh
var jvmScript string

const (
	gradleWrapperFile = "gradle/wrapper/gradle-wrapper.properties"
	mavenWrapperFile  = ".mvn/wrapper/maven-wrapper.properties"
)

var javaTool = &tool{
	name:     "java",
	aliases:  []string{"openjdk"},
	title:    "Java",
	packages: []string{"openjdk"},
	env:      []string{"JAVA_HOME=/opt/java/lib/jvm"},
	seriesIn: javaSeries,
	pinned: func(s *survey) request {
		return cmp.Or(s.first(firstLine, ".java-version"), s.first(firstGroup(sdkmanJava), ".sdkmanrc"))
	},
	required:     javaInBuild,
	setupInputs:  []string{"actions/setup-java#java-version"},
	baseVariable: "JAVA_VERSION",
	translate:    javaFeatureRelease,
}

// gradleJavaTool is a second JDK, for a build that compiles with another than Gradle itself runs on.
var gradleJavaTool = &tool{
	name:     "gradle-java",
	title:    "Java for Gradle's toolchain",
	packages: []string{"openjdk"},
	isAside:  true,
	usedIf: func(s *survey) bool {
		wanted := gradleToolchain(s).asked
		return wanted != "" && wanted != javaFeatureRelease(javaTool.request(s).asked)
	},
	required: gradleToolchain,
}

var mavenTool = &tool{
	name:         "maven",
	title:        "Maven",
	packages:     []string{"maven"},
	alone:        true,
	series:       []string{"3.9"},
	usedIf:       func(s *survey) bool { return s.has(pomFile) },
	required:     inWrapper(mavenWrapperFile),
	baseVariable: "MAVEN_VERSION",
}

var gradleTool = &tool{
	name:         "gradle",
	title:        "Gradle",
	packages:     []string{"gradle"},
	alone:        true,
	usedIf:       func(s *survey) bool { return s.hasWithout(pomFile, gradleFiles...) },
	required:     inWrapper(gradleWrapperFile),
	baseVariable: "GRADLE_VERSION",
}

var (
	sdkmanJava = lazy.Regexp(`(?m)^java=(\S+)`)
	// javaName matches a release as version managers write it: 1.8, 21.0.2-tem, temurin-17.0.9+9.
	javaName       = lazy.Regexp(`^(?:[a-z][\w-]*-|jdk)?(>=)?(?:1\.)?(\d+)(?:[.+u_-].*)?$`)
	toolchainBlock = lazy.Regexp(`(?:JavaLanguageVersion\.of|jvmToolchain)\s*\(\s*(\d+)`)
	javaLevel      = lazy.Regexp(`(?:<(?:maven\.compiler\.)?(?:release|source)>|<java\.version>|` +
		`sourceCompatibility\s*=\s*(?:JavaVersion\.VERSION_)?['"]?)(?:1[._])?(\d+)`)
	distributionURL     = lazy.Regexp(`(?m)^distributionUrl\s*=\s*(\S+)`)
	distributionVersion = lazy.Regexp(`(?m)^distributionUrl.*-(\d+(?:\.\d+)+)[\w.-]*\.(?:zip|tar\.gz)`)
	distributionName    = lazy.Regexp(`^gradle-[\w.-]+$`)
)

// javaFeatureRelease keeps only the first number, since each vendor numbers its builds in its own way.
func javaFeatureRelease(asked string) string { return javaName.ReplaceAllString(asked, "$1$2") }

func gradleToolchain(s *survey) request { return s.first(firstGroup(toolchainBlock), "build.gradle*") }

func javaInBuild(s *survey) request {
	// Gradle 9 does not run on an older Java.
	if toolchain := gradleToolchain(s); isIn(">=17", toolchain.asked) {
		return toolchain
	}
	levels := javaLevels(s)
	if levels == nil {
		return request{}
	}
	highest := levels[len(levels)-1]
	highest.asked = ">=" + highest.asked
	return highest
}

// javaLevels returns the language level of each module, the lowest first.
func javaLevels(s *survey) []request {
	files := s.find(pomFile)
	if s.hasWithout(pomFile, gradleFiles...) {
		files = s.find("build.gradle*")
	}
	var levels []request
	for _, name := range files {
		if level := firstGroup(javaLevel)(s.read(name)); level != "" {
			levels = append(levels, request{asked: level, from: name})
		}
	}
	slices.SortStableFunc(levels, func(a, b request) int {
		return cmp.Or(len(a.asked)-len(b.asked), strings.Compare(a.asked, b.asked))
	})
	return levels
}

func isIn(versions, version string) bool {
	accepted, _ := release.Parse(versions)
	return accepted.Has(version)
}

// javaSeries prefers the long-term release of a build's own time. A newer one refuses old language levels, and breaks
// plugins that read class files.
func javaSeries(s *survey) []string {
	series := []string{"25", "21", "17", "11", "8"}
	if levels := javaLevels(s); levels != nil && isIn("<7", levels[0].asked) {
		series = []string{"8", "11"}
	} else if levels != nil {
		series = []string{"17", "21", "25", "11", "8"}
	}
	if !s.hasWithout(pomFile, gradleFiles...) {
		return series
	}
	firstGradleFor := map[string]string{"25": "9.1", "21": "8.5", "17": "7.3"}
	gradle := inWrapper(gradleWrapperFile)(s).asked
	return slices.DeleteFunc(series, func(java string) bool { return isIn("<"+firstGradleFor[java], gradle) })
}

// inWrapper reads the release that a wrapper would download. conda-forge has only some of those.
func inWrapper(file string) func(*survey) request {
	return func(s *survey) request {
		found := s.first(firstGroup(distributionVersion), file)
		found.orNearest = found.asked != ""
		return found
	}
}

// jvmArguments returns the name and the folder under which Gradle's wrapper would keep its download, if there is one.
func jvmArguments(s *survey) []string {
	address := strings.ReplaceAll(s.first(firstGroup(distributionURL), gradleWrapperFile).asked, `\`, "")
	name := strings.TrimSuffix(path.Base(address), ".zip")
	if !distributionName.MatchString(name) {
		return nil
	}
	sum := md5.Sum([]byte(address)) //nolint:gosec // as above
	return []string{name, new(big.Int).SetBytes(sum[:]).Text(36)}
}

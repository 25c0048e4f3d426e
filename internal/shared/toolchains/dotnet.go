package toolchains

import (
	_ "embed" // for the install script
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

//go:embed dotnet.sh
var dotnetScript string

var (
	solutionFiles  = []string{"*.sln", "*.slnx"}
	dotnetProjects = []string{"*.csproj", "*.fsproj", "*.vbproj"}
	dotnetInputs   = slices.Concat(solutionFiles, dotnetProjects,
		[]string{"Directory.*.props", "packages.lock.json", "global.json"})
)

var dotnet = &Toolchain{
	Name:          "dotnet",
	title:         ".NET",
	manifests:     []string{"Directory.Packages.props"},
	inputs:        dotnetInputs,
	needsManifest: true,
	detect:        detectDotnet,
	image: &imageInstall{
		markers: slices.Concat(solutionFiles, dotnetProjects),
		tools:   []*tool{dotnetTool},
		script:  dotnetScript,
		env: []string{
			"DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false " +
				// A box cannot reach the servers that list revoked certificates, and has one runtime.
				"NUGET_CERT_REVOCATION_MODE=offline DOTNET_ROLL_FORWARD=Major " +
				"MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false",
		},
	},
	caches: []Cache{{Variable: "NUGET_PACKAGES", Folder: ".nuget/packages"}},
	tests:  testFiles{extensions: []string{".cs", ".fs", ".vb"}},
	runners: []testRunner{{
		start:       lazy.Regexp(`^(dotnet test)( |$)`),
		naming:      "--logger trx --results-directory " + ReportFolder,
		lastOptions: []string{"--solution", "--project"}, // of the newer platform, which has no loggers
	}},
	checkers: []*Checker{{Name: "dotnet test", Kind: gate.Test, Settings: []string{"*.runsettings"}}},
}

// detectDotnet leaves a project to the solution in a folder above it.
func detectDotnet(d directory) *detection {
	files := append(d.list(solutionFiles...), d.list(dotnetProjects...)...)
	inSolution := slices.ContainsFunc(d.above(), func(around directory) bool { return around.has(solutionFiles...) })
	if files == nil || inSolution {
		return nil
	}
	file := gate.Quote(files[0])
	found := &detection{file: files[0], standalone: true}
	found.install = &Install{Command: "dotnet restore " + file, Inputs: d.below(dotnetInputs...)}
	if found.install.Locks = d.below("packages.lock.json"); found.install.Locks != nil {
		found.install.Frozen = found.install.Command + " --locked-mode"
	}

	// By itself, `dotnet test` builds only what the tests use.
	build := "dotnet build " + file
	isTests := func(name string) bool { return strings.Contains(strings.ToLower(name+d.tree.Read(name)), "test") }
	switch {
	case !slices.ContainsFunc(d.below(dotnetProjects...), isTests):
		found.tools = []gate.Gate{newGate(gate.Types, build)}
	case strings.Contains(d.read("global.json"), "Microsoft.Testing.Platform"):
		option := " --project "
		if d.has(solutionFiles...) {
			option = " --solution "
		}
		found.tools = []gate.Gate{newGate(gate.Test, build+" && dotnet test --no-build"+option+file)}
	default:
		found.tools = []gate.Gate{newGate(gate.Test, build+" && dotnet test --no-build "+file)}
	}
	return found
}

var dotnetTool = &tool{
	name:         "dotnet",
	aliases:      []string{"dotnet-core"},
	title:        ".NET SDK",
	packages:     []string{"dotnet-sdk", "dotnet-runtime", "dotnet-aspnetcore"},
	env:          []string{"DOTNET_ROOT=/opt/dotnet/lib/dotnet"},
	series:       []string{"10", "8", "9"},
	pinned:       inFiles(sdkRange, "global.json"),
	required:     newestFramework,
	setupInputs:  []string{"actions/setup-dotnet#dotnet-version"},
	baseVariable: "DOTNET_SDK_VERSION",
}

// sdkRange returns the releases that the dotnet command accepts for a global.json.
func sdkRange(content string) string {
	sdk := gjson.GetBytes(jsonc.ToJSON([]byte(content)), "sdk")
	version := sdk.Get("version").Str
	var major, minor, patch int
	if n, _ := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); n < 3 {
		return version
	}
	switch strings.TrimPrefix(strings.ToLower(sdk.Get("rollForward").Str), "latest") {
	case "disable":
		return version
	case "major":
		return ">=" + version
	case "minor", "feature":
		return "^" + version
	default: // the patches of one hundred are a feature band
		return fmt.Sprintf(">=%s <%d.%d.%d", version, major, minor, patch/100*100+100)
	}
}

var targetFramework = lazy.Regexp(`[>;]\s*net(?:coreapp)?(\d+)\.\d`)

// newestFramework asks for the SDK that comes with the runtime for the tests.
func newestFramework(s *survey) request {
	var newest request
	for _, name := range s.find(append([]string{"Directory.Build.props"}, dotnetProjects...)...) {
		for _, match := range targetFramework.FindAllStringSubmatch(s.read(name), -1) {
			major, _ := strconv.Atoi(match[1])
			if known, _ := strconv.Atoi(newest.asked); known < major {
				newest = request{asked: match[1], from: name}
			}
		}
	}
	return newest
}

package e2e

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// These toolchains are tested against private registries on loopback, which are files behind a login.

const registryPassword = "made-up-password-0123456789"

// serveRegistry serves a new folder to readers with the password.
func serveRegistry(t *testing.T) (url, dir string) {
	t.Helper()
	dir = t.TempDir()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != registryPassword || r.Method != http.MethodGet {
			http.Error(w, "log in to read", http.StatusUnauthorized)
			return
		}
		if content, err := os.ReadFile(filepath.Join(dir, filepath.Clean(r.URL.Path))); err == nil {
			_, _ = w.Write(content)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, dir
}

func zipped(t *testing.T, files Files) string {
	t.Helper()
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, content := range files {
		file, err := w.Create(name)
		Must(t, err)
		_, err = file.Write([]byte(content))
		Must(t, err)
	}
	Must(t, w.Close())
	return b.String()
}

func assertNoPasswordInBox(p *Project) {
	p.Helper()
	const search = `{ env; cat $(find "$HOME" /workspace -type f); } | grep -c "${1}0123456789"; true`
	seen := inShell(p, "sh", "-c", search, "sh", "made-up-password-")
	Equal(p, "lines with the password", seen, "0\n")
}

// packGems writes a compact index of the gems that Ruby and Debian bring, and of one with native code.
const packGems = `require "rubygems/package"; require "digest"; require "fileutils"
out = File.expand_path("registry"); FileUtils.mkdir_p(["#{out}/gems", "#{out}/info", "/tmp/native"])
File.write("/tmp/native/extconf.rb", 'require "mkmf"; create_makefile "native"')
File.write("/tmp/native/native.c", "#include <ruby.h>\nvoid Init_native(void) { rb_define_module(\"Native\"); }")
native = Gem::Specification.new("native", "1.0") { |s| s.extensions = ["extconf.rb"] }
debian = Dir["/usr/share/rubygems-integration/all/specifications/{rspec,diff-lcs}*"].map { Gem::Specification.load(_1) }
folders = {native => "/tmp/native"}
(debian + %w[minitest rake].map { Gem::Specification.find_by_name(_1) }).each do |spec|
  folders[spec] = spec.full_gem_path
end
versions = folders.map do |spec, folder|
  file = "#{out}/gems/#{spec.full_name}.gem"
  Dir.chdir(folder) do
    spec.files = Dir["**/*"].select { File.file?(_1) }
    spec.extra_rdoc_files = spec.test_files = []
    Gem::Package.build(spec, true, false, file)
  end
  needs = spec.runtime_dependencies.map { "#{_1.name}:#{_1.requirement.as_list.join("&")}" }.join(",")
  info = "---\n#{spec.version} #{needs}|checksum:#{Digest::SHA256.file(file)}\n"
  File.write("#{out}/info/#{spec.name}", info)
  "#{spec.name} #{spec.version} #{Digest::MD5.hexdigest(info)}\n"
end
File.write("#{out}/versions", "---\n" + versions.join)`

func newRubyProject(t *testing.T, gems string, tests Files) *Project {
	t.Helper()
	p := newLanguageProject(t, withFiles(tests, Files{
		".ralph/config.yaml": "image: {packages: [ruby-rspec]}\n",
		".gitignore":         "Gemfile.lock\n",
		"Gemfile":            "source 'https://gems.test'\n%w[native " + gems + "].each { gem _1 }\n",
		"lib/calc.rb":        "require 'native'\n\ndef sum(a, b)\n  a + b\nend\n",
	}))
	url, dir := serveRegistry(t)
	inShell(p, "ruby", "-e", packGems)
	p.Sh("mv registry/* " + dir + "; rmdir registry")
	withLogin := strings.Replace(url, "//", "//me:"+registryPassword+"@", 1)
	p.WriteHomeFile(".bundle/config", "BUNDLE_MIRROR__ALL: "+withLogin)
	return p
}

const rubyDouble = `printf '\ndef twice(a)\n  a * 2\nend\n' >>lib/calc.rb; `

func TestToolchainRSpec(t *testing.T) {
	p := newRubyProject(t, "rspec", Files{
		"spec/sum_spec.rb": "require 'calc'\ndescribe 'calc' do\n  it('adds') { expect(sum(2, 3)).to eq 5 }\nend\n",
	})
	language{
		addDouble: rubyDouble +
			`sed 's/adds/doubles/; s/sum(2, 3)/twice(4)/; s/5/8/' spec/sum_spec.rb >spec/twice_spec.rb`,
		sumTest:    "spec/sum_spec.rb: calc > adds",
		doubleTest: "calc > doubles",
	}.goesThroughTheLoop(p)
	assertNoPasswordInBox(p)
}

func TestToolchainMinitest(t *testing.T) {
	p := newRubyProject(t, "minitest rake", Files{
		"Rakefile": "require 'rake/testtask'\nRake::TestTask.new { _1.pattern = 'test/*_test.rb' }\n",
		"test/sum_test.rb": "require 'minitest/autorun'\nrequire 'calc'\nclass CalcTest < Minitest::Test\n" +
			"  def test_adds\n    assert_equal 5, sum(2, 3)\n  end\nend\n",
	})
	language{
		addDouble: rubyDouble +
			`sed 's/adds/doubles/; s/5, sum(2, 3)/8, twice(4)/' test/sum_test.rb >test/twice_test.rb`,
		sumTest:    "CalcTest > test_adds",
		doubleTest: "CalcTest > test_doubles",
	}.goesThroughTheLoop(p)
}

func TestToolchainPHP(t *testing.T) {
	p := newLanguageProject(t, Files{
		".ralph/config.yaml": "image: {packages: [phpunit]}\n",
		".gitignore":         "composer.lock\n.phpunit*\n",
		"composer.json": `{"require": {"php": "^8.1", "acme/zero": "^1"},
			"autoload": {"files": ["src/calc.php"]}}`,
		"src/calc.php": "<?php\n\nfunction sum($left, $right)\n{\n    return ZERO + $left + $right;\n}\n",
		"tests/SumTest.php": "<?php\nclass SumTest extends PHPUnit\\Framework\\TestCase {\n" +
			"    function testAdds() { $this->assertSame(5, sum(2, 3)); }\n}\n",
	})
	url, dir := serveRegistry(t)
	Files{
		"packages.json": `{"metadata-url": "/p2/%package%.json"}`,
		"p2/acme/zero.json": `{"packages": {"acme/zero": [{"name": "acme/zero", "version": "1.0.0",
			"autoload": {"files": ["zero.php"]}, "dist": {"type": "zip", "url": "` + url + `/dists/zero.zip"}}]}}`,
		"dists/zero.zip": zipped(t, Files{"zero.php": "<?php const ZERO = 0;"}),
	}.Write(t, dir)
	p.WriteHomeFile(".composer/config.json", `{"repositories": {"packagist": {"type": "composer", "url": "`+url+`"}}}`)
	p.WriteHomeFile(".composer/auth.json", `{"http-basic": {"`+strings.TrimPrefix(url, "http://")+
		`": {"username": "me", "password": "`+registryPassword+`"}}}`)

	language{
		addDouble: `printf '\nfunction twice($a)\n{\n    return $a * 2;\n}\n' >>src/calc.php
			sed 's/Sum/Twice/; s/Adds/Doubles/; s/5, sum(2, 3)/8, twice(4)/' tests/SumTest.php >tests/TwiceTest.php`,
		breakSum:   `sed -i 's/+ $right/- $right/' src/calc.php`,
		sumTest:    "SumTest > testAdds",
		doubleTest: "TwiceTest > testDoubles",
	}.goesThroughTheLoop(p)
	assertNoPasswordInBox(p)
}

// tinyFramework makes each static method of a class named ...Tests a test, which fails if it returns false.
const tinyFramework = `using System; using System.Collections.Generic; using System.Linq; using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;
[FileExtension(".dll"), DefaultExecutorUri("executor://tiny"), ExtensionUri("executor://tiny")]
public class Tiny : ITestDiscoverer, ITestExecutor {
  public void DiscoverTests(IEnumerable<string> s, IDiscoveryContext c, IMessageLogger l, ITestCaseDiscoverySink k) {}
  public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) {}
  public void Cancel() {}
  public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle) {
    foreach (var type in typeof(Tiny).Assembly.GetTypes().Where(t => t.Name.EndsWith("Tests")))
      foreach (var method in type.GetMethods(BindingFlags.Static | BindingFlags.Public)) {
        var test = new TestCase(type.Name + "." + method.Name, new Uri("executor://tiny"), sources.First());
        var outcome = (bool)method.Invoke(null, null) ? TestOutcome.Passed : TestOutcome.Failed;
        handle.RecordResult(new TestResult(test) { Outcome = outcome });
      }
  }
}`

func TestToolchainDotnet(t *testing.T) {
	const project = `<Project Sdk="Microsoft.NET.Sdk">
		<PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>`
	p := newLanguageProject(t, Files{
		".gitignore": "bin/\nobj/\n",
		"calc.slnx": `<Solution><Project Path="src/Calc.csproj"/>
			<Project Path="tests/Tests.csproj"/></Solution>`,
		"src/Calc.csproj":   project + `</Project>`,
		"src/Calc.cs":       "public static class Calc\n{\n    public static int Sum(int a, int b) => a + b;\n}\n",
		"tests/SumTests.cs": "public class SumTests { public static bool Adds() => Calc.Sum(2, 3) == 5; }\n",
		"tests/Tests.csproj": project + `<ItemGroup>
			<PackageReference Include="Tiny" Version="1.0.0"/><ProjectReference Include="../src/Calc.csproj"/>
			</ItemGroup></Project>`,
	})
	url, dir := serveRegistry(t)
	Files{
		"v3/index.json": `{"version": "3.0.0",
			"resources": [{"@id": "` + url + `/flat/", "@type": "PackageBaseAddress/3.0.0"}]}`,
		"flat/tiny/index.json": `{"versions": ["1.0.0"]}`,
		"flat/tiny/1.0.0/tiny.1.0.0.nupkg": zipped(t, Files{
			"Tiny.nuspec": `<package><metadata><id>Tiny</id><version>1.0.0</version><authors>-</authors>` +
				`<description>-</description></metadata></package>`,
			"build/Tiny.cs": tinyFramework,
			"build/Tiny.props": `<Project><PropertyGroup><IsTestProject>true</IsTestProject>
				<AssemblyName>Calc.TestAdapter</AssemblyName> <GenerateDependencyFile>false</GenerateDependencyFile>
				<GenerateRuntimeConfigurationFiles>true</GenerateRuntimeConfigurationFiles></PropertyGroup><ItemGroup>
				<Compile Include="$(MSBuildThisFileDirectory)Tiny.cs"/>
				<Reference Include="$(MSBuildExtensionsPath)Microsoft.VisualStudio.TestPlatform.ObjectModel.dll"/>
				<None Include="$(MSBuildExtensionsPath)*TestPlatform*.dll;$(MSBuildExtensionsPath)Newtonsoft.Json.dll;
					$(MSBuildExtensionsPath)testhost.dll" CopyToOutputDirectory="Always" Link="%(Filename).dll"/>
				</ItemGroup></Project>`,
		}),
	}.Write(t, dir)
	p.WriteHomeFile(".nuget/NuGet/NuGet.Config", `<configuration>
		<packageSources><add key="own" value="`+url+`/v3/index.json"/></packageSources>
		<packageSourceCredentials><own><add key="Username" value="me"/>
		<add key="ClearTextPassword" value="`+registryPassword+`"/></own></packageSourceCredentials></configuration>`)

	language{
		addDouble: `sed -i '$d' src/Calc.cs
			printf '    public static int Twice(int a)\n    {\n        return a * 2;\n    }\n}\n' >>src/Calc.cs
			sed 's/SumT/TwiceT/; s/Adds/Doubles/; s/Sum(2, 3) == 5/Twice(4) == 8/' \
				tests/SumTests.cs >tests/TwiceTests.cs`,
		sumTest:    "SumTests > Adds",
		doubleTest: "TwiceTests > Doubles",
	}.goesThroughTheLoop(p)
	assertNoPasswordInBox(p)
}

// serveMavenMirror serves one artifact, example:own:1, as the user's mirror of some repositories.
func serveMavenMirror(t *testing.T, p *Project, mirrorOf string) {
	t.Helper()
	url, dir := serveRegistry(t)
	Files{
		"example/own/1/own-1.pom": "<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId>" +
			"<artifactId>own</artifactId><version>1</version><packaging>pom</packaging></project>",
		"example/own/1/own-1.jar": zipped(t, Files{"a": ""}),
	}.Write(t, dir)
	p.WriteHomeFile(".m2/settings.xml", `<settings><servers><server><id>m</id><username>me</username>
		<password>`+registryPassword+`</password></server></servers>
		<mirrors><mirror><id>m</id><mirrorOf>`+mirrorOf+`</mirrorOf><url>`+url+`</url></mirror></mirrors></settings>`)
}

func TestToolchainMavenMirror(t *testing.T) {
	const parent = "<parent><groupId>example</groupId><artifactId>own</artifactId><version>1</version></parent>"
	p := newLanguageProject(t, Files{"pom.xml": strings.Replace(pom, "<groupId>", parent+"<groupId>", 1)})
	serveMavenMirror(t, p, "*")
	Contains(t, inShell(p, "mvn", "--batch-mode", "validate"), "BUILD SUCCESS")
	assertNoPasswordInBox(p)
}

func TestToolchainGradleMirror(t *testing.T) {
	p := newLanguageProject(t, withFiles(gradleBuild, Files{
		"build.gradle": gradleBuild["build.gradle"] + "dependencies { implementation 'example:own:1' }\n",
	}))
	serveMavenMirror(t, p, "central")
	listed := inShell(p, "gradle", "dependencies", "--configuration", "compileClasspath")
	Contains(t, listed, "example:own:1\n")
}

package testreport

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// goJSON parses go test -json. Its events carry the output of -v, which it passes to a goTest for each package.
type goJSON struct {
	scope
	findings *findings
	packages []*goPackageRun // the packages that have not ended; their events interleave
}

type goPackageRun struct {
	name string
	goTest
}

func (j *goJSON) read(line string) bool {
	if !hasAnyPrefix(line, `{"Time":`, `{"Action":`, `{"ImportPath":`) {
		return false
	}
	action := gjson.Get(line, "Action").Str
	if action != "output" && action != "build-output" {
		return action != ""
	}
	output := string(stripEscapes([]byte(strings.TrimSuffix(gjson.Get(line, "Output").Str, "\n"))))
	if action == "build-output" {
		j.findings.read(output)
		return true
	}

	name := gjson.Get(line, "Package").Str
	i := slices.IndexFunc(j.packages, func(p *goPackageRun) bool { return p.name == name })
	if i < 0 {
		i = len(j.packages)
		if !j.hasRoom(i, maxStreams) {
			return true
		}
		j.packages = append(j.packages, &goPackageRun{name, goTest{run: run{scope: j.scope}}})
	}
	p := j.packages[i]
	p.running = gjson.Get(line, "Test").Str
	// In events, the results of subtests need not follow their parent's.
	body := strings.TrimLeft(output, " ")
	if strings.HasPrefix(body, "--- ") && strings.Contains(body, ": "+p.running+" (") {
		output = body
	}
	p.read(output)
	if p.running == "" && hasAnyPrefix(output, "ok  \t", "FAIL\t", "?   \t") {
		p.end()
		j.packages = slices.Delete(j.packages, i, i+1)
	}
	return true
}

func (j *goJSON) end() {
	for _, p := range j.packages {
		p.end()
	}
	j.packages = nil
}

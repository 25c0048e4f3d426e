package images

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

// makersImage is where micromamba, which installs the toolchains from conda-forge, comes from.
const makersImage = "mambaorg/micromamba:2"

// micromambaImage returns an image that has /bin/micromamba for a CPU. Where the makers' cannot be pulled, it makes
// one from the host's own micromamba.
func (b Builder) micromambaImage(ctx context.Context, name, arch string) (string, error) {
	_, pullErr := b.pull(ctx, makersImage)
	if pullErr == nil || ctx.Err() != nil {
		return makersImage, ctx.Err()
	}
	program, err := hostMicromamba(arch)
	if err != nil {
		return "", problem.Failure("the toolchains are installed by micromamba, but %v; and %v", pullErr, err).
			WithFix("let the engine pull that image, load it with `docker load`, or install micromamba on this machine")
	}
	b.Progress("That image cannot be pulled, so the build uses this machine's micromamba", false)
	files := buildContext{"Dockerfile": []byte("FROM scratch\nCOPY micromamba /bin/\n"), "micromamba": program}
	ref, _, err := b.ensure(ctx, job{name: name, files: files})
	return ref, err
}

func hostMicromamba(arch string) ([]byte, error) {
	path, err := exec.LookPath("micromamba")
	if err != nil {
		return nil, errors.New("this machine has none on its PATH")
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if header, err := elf.NewFile(bytes.NewReader(program)); err != nil || header.Machine != machines[arch] {
		return nil, fmt.Errorf("%s is no program for linux/%s", path, arch)
	}
	return program, nil
}

// unavailableMark starts the line with which a step says that no release of a tool fits. The tool's name follows, and
// then the nearest releases that there are.
const unavailableMark = "ralph-box: unavailable: "

// A missingRelease is the error of a build that could not get a tool in a version that the project accepts.
type missingRelease struct {
	tool    string
	nearest []string
}

func (m *missingRelease) Error() string { return "no release of " + m.tool + " could be had" }

// explain adds what the project asks for, and how to choose otherwise.
func (m *missingRelease) explain(choices []toolchains.Choice) error {
	cause := m.Error()
	i := slices.IndexFunc(choices, func(c toolchains.Choice) bool { return c.Name == m.tool })
	if i >= 0 && choices[i].Asked != "" {
		c := choices[i]
		cause = fmt.Sprintf("%s asks for %s %s, which could not be had", c.From, c.Title, c.Asked)
	}
	example := m.tool + "@latest"
	if len(m.nearest) > 0 {
		cause += "; the nearest on conda-forge: " + strings.Join(m.nearest, ", ")
		example = m.tool + "@" + m.nearest[min(2, len(m.nearest)-1)] // the next above, after up to two below
	}
	const fix = "choose another with `image: {versions: [%s]}` in .ralph/config.yaml, " +
		"or with RALPH_IMAGE_VERSIONS=%[1]s"
	return problem.Usage("%s", cause).WithFix(fix, example)
}

package registry

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestDefaults(t *testing.T) {
	bin := t.TempDir()
	testkit.Files{
		"pnpm":     "#!/bin/sh\necho 'see https://docs.test'; echo https://npm.test/",
		"yarn":     "#!/bin/sh\n[ $3 = npmRegistryServer ] && echo https://yarn.test",
		"corepack": "#!/bin/sh\necho \"can't reach https://yarn.test/yarn.tgz\"; exit 1",
		"pip3": "#!/bin/sh\necho 'Base URL of the Python Package Index (default\n" +
			"  https://python.test/simple). See https://docs.test'",
		"go": "#!/bin/sh\necho https://go.test,direct; echo sum.test",
	}.Write(t, bin)
	testkit.Equal(t, "registries", describe(Defaults(t.Context(), []string{"PATH=" + bin})), `npm https://npm.test/
npm https://yarn.test
python https://python.test/simple
go https://go.test
go checksums sum.test https://sum.test`)
}

func TestDefaultsEndsAToolThatHangs(t *testing.T) {
	bin := t.TempDir()
	testkit.Files{"go": "#!/bin/sh\n/bin/sleep 60 & wait"}.Write(t, bin)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	start := time.Now()
	testkit.Equal(t, "registries", describe(Defaults(ctx, []string{"PATH=" + bin})), "")
	testkit.Equal(t, "ended in time", time.Since(start) < 10*time.Second, true)
}

func TestDefaultsOfTheRealTools(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real tools")
	}
	found := Defaults(t.Context(), os.Environ())
	for tool, ecosystem := range map[string]Ecosystem{"npm": NPM, "pip": Python, "cargo": Cargo} {
		if _, err := exec.LookPath(tool); err == nil && len(filter(found, ecosystem, Main)) == 0 {
			t.Errorf("%s named no registry", tool)
		}
	}
}

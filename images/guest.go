package images

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

var machines = map[string]elf.Machine{
	"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64, "arm": elf.EM_ARM, "386": elf.EM_386,
	"riscv64": elf.EM_RISCV, "ppc64le": elf.EM_PPC64, "s390x": elf.EM_S390,
}

// Guest returns a static Linux build of this program for a CPU, given as a
// GOARCH. That is the running program if it fits, else a ralph-box-linux-ARCH
// beside it, else one built with the local Go and kept in cacheDir.
func Guest(ctx context.Context, arch, cacheDir string, progress func(line string)) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", err
	}
	name := "ralph-box-linux-" + arch
	shipped := filepath.Join(filepath.Dir(self), name)
	for _, candidate := range []string{self, shipped} {
		if isStaticBuild(candidate, arch) {
			return candidate, nil
		}
	}

	sum, err := fileSum(self)
	if err != nil {
		return "", err
	}
	cached := filepath.Join(cacheDir, name+"-"+sum)
	if isStaticBuild(cached, arch) {
		return cached, nil
	}
	progress("Building " + name + " for the box; this happens once for each version")
	if err := buildGuest(ctx, arch, cached); err != nil {
		const message = "the box needs a static linux/%s build of ralph-box, and none could be made: %v"
		const fix = "install Go, or put one at %s (CGO_ENABLED=0 GOOS=linux GOARCH=%s go build ./cmd/ralph-box)"
		return "", problem.Failure(message, arch, err).WithFix(fix, shipped, arch)
	}
	return cached, nil
}

// isStaticBuild reports whether a file is a Linux program for the CPU that needs no loader from the image.
func isStaticBuild(path, arch string) bool {
	program, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer program.Close()
	dynamic := slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	return !dynamic && program.Machine == machines[arch] && program.OSABI != elf.ELFOSABI_FREEBSD
}

func fileSum(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%.8x", sum.Sum(nil)), err
}

func buildGuest(ctx context.Context, arch, target string) error {
	source, err := sourceDir(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	temp := fmt.Sprintf("%s.%d.tmp", target, os.Getpid())
	defer os.Remove(temp)
	env := []string{"CGO_ENABLED=0", "GOOS=linux", "GOARCH=" + arch}
	if _, err := runGo(ctx, source, env, "build", "-buildvcs=false", "-o", temp, "./cmd/ralph-box"); err != nil {
		return err
	}
	return os.Rename(temp, target)
}

// sourceDir finds the source of the running program: where it was built, or
// else the module of its version.
func sourceDir(ctx context.Context) (string, error) {
	if _, file, _, ok := runtime.Caller(0); ok && filepath.IsAbs(file) {
		if _, err := os.Stat(file); err == nil {
			return filepath.Dir(filepath.Dir(file)), nil
		}
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Sum == "" {
		return "", problem.Failure("the source it was built from is gone")
	}
	module, err := runGo(ctx, "/", nil, "mod", "download", "-json", info.Main.Path+"@"+info.Main.Version)
	return gjson.Get(module, "Dir").String(), err
}

func runGo(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = slices.Concat(os.Environ(), env, []string{"GOWORK=off"})
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("go %s: %s", args[0], text.Line(err.Error()+" "+stderr.String(), 400))
	}
	return stdout.String(), nil
}

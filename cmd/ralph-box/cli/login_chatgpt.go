package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/secret/signer"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// chatGPT is the value of --vendor for a login to a ChatGPT plan.
const chatGPT = "chatgpt"

// loginToChatGPT has Codex log in. It does so in an empty home folder, so that a login which fails or is given up
// leaves the earlier one as it was.
func (a *app) loginToChatGPT(byDevice bool) error {
	root, err := state.Root()
	if err != nil {
		return err
	}
	login := signer.ChatGPTIn(root)
	if err := state.Make(login.Home); err != nil {
		return err
	}
	home, err := os.MkdirTemp(string(login.Home), "new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)

	args := []string{"login", "-c", `cli_auth_credentials_store="file"`}
	if byDevice {
		args = append(args, "--device-auth")
	}
	ctx, _ := a.signals.watch()
	codex := exec.CommandContext(ctx, "codex", args...)
	codex.Dir = home // and not a project, whose settings it might read
	codex.Env = append(credential.Scrub(os.Environ()), "CODEX_HOME="+home)
	codex.Stdout = a.stderr
	codex.Stderr = a.stderr
	switch err := codex.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return problem.Usage("the login is made by Codex, which is not installed on this machine").
			WithFix("install it with `npm install --global @openai/codex`")
	case err != nil:
		return problem.Failure("Codex did not log in: %v", err).
			WithFix("try again; on a machine with no browser, add --device-auth")
	}
	if err := login.TakeFrom(folder.Dir(home)); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Stored in %s, to be used by Codex.\n", login.Home)
	return nil
}

package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/moby/term"
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/secret/signer"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

const maxSecret = 16 << 10

var credentialKinds = map[string]credential.Kind{
	"api-key": credential.APIKey, "auth-token": credential.AuthToken, "oauth-token": credential.OAuthToken,
}

// vendorChoices lists the values of --vendor, as in "a, b or c".
func vendorChoices() string {
	var names []string
	for _, vendor := range model.Vendors {
		if vendor.Keys != nil {
			names = append(names, string(vendor.Name))
		}
	}
	return text.Series(append(names, chatGPT), "or")
}

func (a *app) loginCommand() *cobra.Command {
	var kind, vendorName string
	var forget, byDevice bool
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Store a key or token for later runs",
		Long: `Login reads an API key and stores it in the state folder for you alone to read,
one for each vendor. A key in the environment outranks the stored one. It does not
store a Claude subscription's token: keep that in CLAUDE_CODE_OAUTH_TOKEN.

With --vendor chatgpt, it has Codex log in to a ChatGPT plan. That login is
ralph-box's own, so renewing it does not log your Codex out.`,
		Example: `  ralph-box login
  ralph-box login --vendor openai < key.txt
  ralph-box login --vendor chatgpt --device-auth
  ralph-box login --forget --vendor google`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // cobra's own error would print the argument
				return problem.Usage("login takes no argument, " +
					"since other users and your shell's history would see it").
					WithFix("run `ralph-box login` and paste the key, or pipe it in")
			}
			return nil
		},
		RunE: func(*cobra.Command, []string) error {
			vendor := model.Vendor(strings.ToLower(vendorName))
			if vendor != "" && vendor != chatGPT && vendor.Info().Keys == nil {
				return problem.Usage("--vendor %q is not valid", vendorName).WithFix("it must be %s", vendorChoices())
			}
			switch {
			case forget:
				return a.forget(vendor)
			case vendor == chatGPT:
				return a.loginToChatGPT(byDevice)
			case byDevice:
				return problem.Usage("--device-auth is for ChatGPT only").
					WithFix("add --vendor chatgpt, or leave it out")
			default:
				return a.login(vendor, kind)
			}
		},
	}
	cmd.Flags().StringVar(&vendorName, "vendor", "", "the key's `vendor`: "+vendorChoices()+" (default: by its prefix)")
	cmd.Flags().StringVar(&kind, "kind", "",
		"an Anthropic secret's `kind`: api-key or auth-token (default: by its prefix)")
	cmd.Flags().BoolVar(&byDevice, "device-auth", false, "log in to ChatGPT with a code, on a machine with no browser")
	cmd.Flags().BoolVar(&forget, "forget", false, "remove the stored keys, or that of --vendor")
	return cmd
}

func (a *app) login(vendor model.Vendor, kindName string) error {
	kind, known := credentialKinds[kindName]
	if kindName != "" && !known {
		return problem.Usage("--kind %q is not valid", kindName).
			WithFix("it must be api-key or auth-token")
	}
	if vendor != "" && vendor != model.Anthropic && known {
		if kind != credential.APIKey {
			return problem.Usage("--kind %s is for Anthropic only", kindName).WithFix("leave it out")
		}
		kind = ""
	}
	root, err := state.Root()
	if err != nil {
		return err
	}
	ctx, _ := a.signals.watch()
	secret, err := a.readSecret(ctx)
	if err != nil {
		return err
	}
	key := credential.Credential{
		Kind:   cmp.Or(kind, credential.KindOf(secret, vendor)),
		Secret: secret,
		Source: "what you entered",
	}
	path, err := key.Store(root)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Stored in %s, to be used as %s.\n", path, key.Kind)
	return nil
}

func (a *app) forget(vendor model.Vendor) error {
	root, err := state.Root()
	if err != nil {
		return err
	}
	if vendor == "" || vendor == chatGPT {
		if err := signer.ChatGPTIn(root).Home.Remove(); err != nil {
			return err
		}
	}
	if err := credential.Forget(root, vendor); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, strings.TrimSpace("No "+string(vendor)), "key is stored now.")
	return nil
}

// readSecret reads a line from a terminal without showing it, or all of a pipe.
func (a *app) readSecret(ctx context.Context) (string, error) {
	end := byte(0)
	if fd, isTerminal := term.GetFdInfo(a.stdin); isTerminal {
		saved, err := term.SaveState(fd)
		if err != nil {
			return "", err
		}
		if err := term.DisableEcho(fd, saved); err != nil {
			return "", err
		}
		defer func() {
			_ = term.RestoreTerminal(fd, saved)
			fmt.Fprintln(a.stderr)
		}()
		fmt.Fprint(a.stderr, "Paste an API key: ")
		end = '\n'
	}
	read := make(chan string, 1)
	go func() {
		secret, _ := bufio.NewReader(io.LimitReader(a.stdin, maxSecret)).ReadString(end)
		read <- secret
	}()
	select {
	case secret := <-read:
		return strings.TrimSpace(secret), nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

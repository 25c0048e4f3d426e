package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/moby/term"
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/credential"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/state"
)

const maxSecret = 16 << 10

var credentialKinds = map[string]credential.Kind{
	"api-key": credential.APIKey, "auth-token": credential.AuthToken, "oauth-token": credential.OAuthToken,
}

func (a *app) loginCommand() *cobra.Command {
	var kind string
	var forget bool
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Store a key or token for later runs",
		Long: `Login reads an Anthropic API key, or a subscription's token from ` + "`claude setup-token`" + `,
and stores it in the state folder for you alone to read. It never enters a box. A key
in the environment outranks the stored one.`,
		Example: `  ralph-box login
  ralph-box login < key.txt`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // which cobra would print
				return problem.Usage("login takes no argument, since other users and your shell's history would see it").
					WithFix("run `ralph-box login` and paste the key, or pipe it in")
			}
			return nil
		},
		RunE: func(*cobra.Command, []string) error {
			if forget {
				return a.forget()
			}
			return a.login(kind)
		},
	}
	cmd.Flags().StringVar(&kind, "kind", "", "the secret's `kind`: api-key, auth-token or oauth-token (default: by its prefix)")
	cmd.Flags().BoolVar(&forget, "forget", false, "remove the stored key")
	return cmd
}

func (a *app) login(kindName string) error {
	kind, known := credentialKinds[kindName]
	if kindName != "" && !known {
		return problem.Usage("--kind %q is not valid", kindName).WithFix("it must be api-key, auth-token or oauth-token")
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
	key := credential.Credential{Kind: cmp.Or(kind, credential.KindOf(secret)), Secret: secret, Source: "what you entered"}
	path, err := key.Store(root)
	if err == nil {
		fmt.Fprintf(a.stdout, "Stored in %s, to be used as %s.\n", path, key.Kind)
	}
	return err
}

func (a *app) forget() error {
	root, err := state.Root()
	if err == nil {
		err = credential.Forget(root)
	}
	if err == nil {
		fmt.Fprintln(a.stdout, "No key is stored now.")
	}
	return err
}

// readSecret reads a line from a terminal without showing it, or all of a pipe.
func (a *app) readSecret(ctx context.Context) (string, error) {
	end := byte(0)
	if fd, terminal := term.GetFdInfo(a.stdin); terminal {
		saved, err := term.SaveState(fd)
		if err == nil {
			err = term.DisableEcho(fd, saved)
		}
		if err != nil {
			return "", err
		}
		defer func() {
			_ = term.RestoreTerminal(fd, saved)
			fmt.Fprintln(a.stderr)
		}()
		fmt.Fprint(a.stderr, "Paste an API key, or a token from `claude setup-token`: ")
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

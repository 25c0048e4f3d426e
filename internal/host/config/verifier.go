package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/agents"
)

// Verifier is how the running product is reached and judged.
type Verifier struct {
	AfterBuilding bool // in a run

	Serve string // a command that starts it in a clean checkout
	Ready string // an address on localhost that answers once it has, which gives the port
	URL   string // of a deployed product, in place of those
	// Version tells a deployed product's: a path or an address, or "header:" and a header's name.
	Version string
	// Commands are the product's own, which an observer may run with any arguments.
	Commands []string
	// Login is a list of browser steps as JSON, in which ${NAME} is the host's variable.
	Login json.RawMessage

	Observer, ObserverModel string
	Judge, JudgeModel       string
	ReadyTimeout            time.Duration
	DeployWait              time.Duration // before a 502 or 503 is tried again
	Interval                time.Duration // between the ticks of a watch
}

func verifierInto[T any](field func(*Verifier) *T, parse parser[T]) binding {
	return into(func(c *Config) *T { return field(&c.Verifier) }, parse)
}

var blindAgent = oneOf(agents.VerifierNames()...)

var verifierSettings = []setting{
	{
		flag: "verify", usage: "alternate building and verifying until all is confirmed or escalated",
		set: verifierInto(func(v *Verifier) *bool { return &v.AfterBuilding }, boolean),
	},
	{key: "verify.serve", harmless: always, set: verifierInto(func(v *Verifier) *string { return &v.Serve }, nonEmpty)},
	{key: "verify.ready", harmless: always, set: verifierInto(func(v *Verifier) *string { return &v.Ready }, localAddress)},
	{key: "verify.ready_timeout", harmless: always, set: verifierInto(func(v *Verifier) *time.Duration { return &v.ReadyTimeout }, timeLimit)},
	{
		key: "verify.url", flag: "url", also: forVerify, usage: "verify the product that is deployed at this `address`",
		set: verifierInto(func(v *Verifier) *string { return &v.URL }, productAddress),
	},
	{key: "verify.version", set: verifierInto(func(v *Verifier) *string { return &v.Version }, nonEmpty)},
	{
		key: "verify.commands", each: true, harmless: always,
		set: addTo(func(c *Config) *[]string { return &c.Verifier.Commands }, single(nonEmpty)),
	},
	{key: "verify.observer", harmless: always, set: verifierInto(func(v *Verifier) *string { return &v.Observer }, blindAgent)},
	{key: "verify.observer_model", harmless: always, set: verifierInto(func(v *Verifier) *string { return &v.ObserverModel }, word)},
	{key: "verify.judge", harmless: always, set: verifierInto(func(v *Verifier) *string { return &v.Judge }, blindAgent)},
	{key: "verify.judge_model", harmless: always, set: verifierInto(func(v *Verifier) *string { return &v.JudgeModel }, word)},
	{key: "verify.deploy_wait", harmless: always, set: verifierInto(func(v *Verifier) *time.Duration { return &v.DeployWait }, duration)},
	{key: "verify.interval", harmless: always, set: verifierInto(func(v *Verifier) *time.Duration { return &v.Interval }, timeLimit)},
}

// localAddress also takes a bare port, and gives every address the host localhost.
func localAddress(value string) (string, error) {
	if port, _, _ := strings.Cut(strings.TrimPrefix(value, ":"), "/"); strings.Trim(port, "0123456789") == "" {
		value = "localhost:" + strings.TrimPrefix(value, ":")
	}
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	address, err := url.Parse(value)
	if err != nil || address.Scheme != "http" || address.Port() == "" || !slices.Contains([]string{"localhost", "127.0.0.1", "0.0.0.0", "::1"}, address.Hostname()) {
		return "", errors.New("a port, or an address such as http://localhost:3000/health; a deployed product's goes in verify.url")
	}
	address.Host = "localhost:" + address.Port()
	return address.String(), nil
}

func productAddress(value string) (string, error) {
	address, err := url.Parse(value)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" || address.User != nil {
		return "", errors.New("an http or https address without a password; logging in is for verify.login")
	}
	return value, nil
}

// applyLogin needs trust, since the steps can send any of the host's variables to the product.
func (l *loader) applyLogin(e entry, trusted bool) error {
	var steps []map[string]string
	if e.value.Decode(&steps) != nil || len(steps) == 0 {
		return e.invalid(errors.New("a list of steps, such as {open: /login}, {fill: Password, value: '${PASSWORD}'} and {click: Log in}"))
	}
	l.Verifier.Login, _ = json.Marshal(steps) // strings always encode
	if !trusted {
		l.Requests = append(l.Requests, fmt.Sprintf("%s: %s", e.key, l.Verifier.Login))
	}
	return nil
}

func showLogin(c *Config) string {
	if c.Verifier.Login == nil {
		return ""
	}
	return "(hidden)"
}

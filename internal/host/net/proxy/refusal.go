package proxy

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A Refusal describes a host that the box asked for and was not allowed to reach.
type Refusal struct {
	Host string // as --allow-host takes it
	Why  string
}

// A reason is the error of a request that the rules forbid.
type reason string

const (
	networkOff reason = "the run has --network none"
	notListed  reason = "it is not a package registry or an allowed host"
	notPublic  reason = "its address is not public"
	readsOnly  reason = "a registry may only be read"
)

func (r reason) Error() string { return string(r) }

// fail answers a request that was refused or that got no reply.
func (p *Proxy) fail(w http.ResponseWriter, at endpoint, err error) {
	host := at.allowHostValue()
	why, refused := errors.AsType[reason](err)
	if !refused {
		message := fmt.Sprintf("ralph-box could not reach %s: %s", host, text.Line(err.Error(), 300))
		http.Error(w, message, http.StatusBadGateway)
		return
	}
	p.report(Refusal{Host: host, Why: string(why)})
	fix := "with"
	if why == networkOff {
		fix = "without that and with"
	}
	const format = "ralph-box refused %s: %s. The user can allow it by running %s --allow-host %[1]s"
	http.Error(w, fmt.Sprintf(format, host, why, fix), http.StatusForbidden)
}

// report passes a refusal to Options.Refused, if it is the first for its host.
func (p *Proxy) report(refusal Refusal) {
	p.mu.Lock()
	isNew := !p.refused[refusal.Host] && len(p.refused) < maxRefusals
	if isNew {
		p.refused[refusal.Host] = true
	}
	p.mu.Unlock()
	if isNew && p.options.Refused != nil {
		p.options.Refused(refusal)
	}
}

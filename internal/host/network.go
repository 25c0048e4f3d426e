package host

import (
	"errors"
	"net/http"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/egress"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/registry"
)

// maxRegistries is more than the tools of any image name.
const maxRegistries = 32

// openProxy is for a box only: without one, any local user could reach it.
func (r *run) openProxy() (err error) {
	if r.engine == nil {
		return nil
	}
	r.proxy, err = egress.New(egress.Options{
		Mode: r.Config.Network, Allow: r.Config.AllowHosts,
		Refused: func(refusal egress.Refusal) { r.emit(event.HostRefused{Host: refusal.Host, Why: refusal.Why}) },
	})
	return err
}

// handleConnect believes the first box, and only before it has run anything of
// the project's.
func (r *run) handleConnect(s *session) {
	link.Connect.Handle(s.Server, func(defaults []registry.Registry) (link.Network, error) {
		if r.proxy == nil || len(defaults) > maxRegistries {
			return link.Network{}, r.check(errors.New("the box named its registries out of turn"))
		}
		if r.network == nil {
			var wanted []registry.Ecosystem
			for _, known := range defaults {
				wanted = append(wanted, known.Ecosystem)
			}
			own := registry.OnHost(r.stopping, os.Environ(), slices.Compact(slices.Sorted(slices.Values(wanted))))
			r.proxy.AddRegistries(own, true)
			r.proxy.AddRegistries(defaults, false)
			r.secrets = r.secrets.With(r.proxy.Secrets()...)
			r.network = &link.Network{Registries: own, Certificates: slices.Concat(r.proxy.Certificate(), egress.HostCertificates())}
		}
		return *r.network, nil
	})
}

// serveTunnels answers a box's connections until the link closes.
func (r *run) serveTunnels(s *session) {
	r.gateway.Serve(s.Tunnels(), func(w http.ResponseWriter, request *http.Request) bool {
		if s.tunnel != nil {
			return s.tunnel(w, request)
		}
		forProxy := r.proxy != nil && egress.IsProxyRequest(request)
		if forProxy {
			r.proxy.ServeHTTP(w, request)
		}
		return forProxy || r.serveMemory(w, request)
	})
}

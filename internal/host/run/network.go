package run

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/registry"
)

// maxRegistries is more than the tools of any image name.
const maxRegistries = 32

// openProxy is for a box only: without one, any local user could reach it.
func (r *run) openProxy() (err error) {
	if r.engine == nil {
		return nil
	}
	r.proxy, err = proxy.New(proxy.Options{
		Mode: r.Config.Network, Allow: r.Config.AllowHosts,
		Refused: func(refusal proxy.Refusal) { r.emit(event.HostRefused{Host: refusal.Host, Why: refusal.Why}) },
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
			if !s.askedTools {
				defaults = s.registries
			} else if name := r.registriesFile(); name != "" {
				data, _ := json.Marshal(defaults)
				_ = r.StateRoot.Write(folder.File{Name: name, Data: data}) // or the next run asks again
			}
			var wanted []registry.Ecosystem
			for _, known := range defaults {
				wanted = append(wanted, known.Ecosystem)
			}
			own := registry.OnHost(r.stopping, os.Environ(), slices.Compact(slices.Sorted(slices.Values(wanted))))
			r.proxy.AddRegistries(own, true)
			r.proxy.AddRegistries(defaults, false)
			r.secrets = r.secrets.With(r.proxy.Secrets()...)
			r.network = &link.Network{Registries: own, Certificates: slices.Concat(r.proxy.Certificate(), proxy.HostCertificates())}
		}
		return *r.network, nil
	})
}

// registriesFile is where the answer of an image's tools is kept, since asking them
// takes a second or two. The tag of an image that the user names says nothing of its content.
func (r *run) registriesFile() string {
	if r.Config.Image.Ref != "" {
		return ""
	}
	return fmt.Sprintf("registries/%.8x.json", sha256.Sum256([]byte(r.Version+"\n"+r.spec.Image)))
}

func (r *run) knownRegistries() (known []registry.Registry, ok bool) {
	if name := r.registriesFile(); name != "" && !r.Config.Rebuild {
		file, err := r.StateRoot.Read(name)
		ok = err == nil && json.Unmarshal(file.Data, &known) == nil
	}
	return known, ok
}

// serveTunnels answers a box's connections until the link closes.
func (r *run) serveTunnels(s *session) {
	r.gateway.Serve(s.Tunnels(), func(w http.ResponseWriter, request *http.Request) bool {
		if s.tunnel != nil {
			return s.tunnel(w, request)
		}
		forProxy := r.proxy != nil && proxy.IsProxyRequest(request)
		if forProxy {
			r.proxy.ServeHTTP(w, request)
		}
		return forProxy || r.serveMemory(w, request)
	})
}

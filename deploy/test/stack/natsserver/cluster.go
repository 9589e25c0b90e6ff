package natsserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"k8s.io/apimachinery/pkg/util/wait"

	"refit.dev/shared/bus"
)

// electionTimeout is several times the longest that an election takes.
const electionTimeout = time.Minute

// Peer is where one server of a cluster listens for clients, and for the other servers.
type Peer struct{ Clients, Routes netip.AddrPort }

func (s *Server) formCluster() {
	const name = "refit"
	password := rand.Text()
	var routes []*url.URL
	for _, peer := range s.options.Cluster {
		routes = append(routes, &url.URL{
			Scheme: "nats-route",
			User:   url.UserPassword(name, password),
			Host:   peer.Routes.String(),
		})
	}
	for i, peer := range s.options.Cluster {
		options := s.serverOptions(peer.Clients)
		options.ServerName, options.Routes = fmt.Sprint("nats-", i), routes
		options.StoreDir = filepath.Join(options.StoreDir, options.ServerName)
		options.Cluster = server.ClusterOpts{
			Name: name, Host: peer.Routes.Addr().String(), Port: int(peer.Routes.Port()),
			Username: name, Password: password, AuthTimeout: authTimeout.Seconds(),
			// Do not advertise the servers' addresses, or a client that was given a proxy would reconnect around it.
			NoAdvertise: true,
		}
		s.members = append(s.members, &member{options: options, logPath: s.options.Log})
	}
}

// FailOver stops the server of a cluster that user is connected to, or with no user the one that leads the
// event stream. It returns once the others have taken over. That server stays down until Start, Wipe or
// the next FailOver.
func (s *Server) FailOver(ctx context.Context, user string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.members) == 1 {
		return errors.New("a lone NATS server cannot fail over")
	}
	if err := s.start(ctx); err != nil {
		return err
	}
	// Wait for the cluster to form. New servers that lose a member before their first election never elect a leader.
	if _, err := s.await(ctx, formed); err != nil {
		return fmt.Errorf("waiting for the NATS cluster to form: %w", err)
	}
	chosen := s.leads
	if user != "" {
		chosen = serves(user)
	}
	victim, err := s.await(ctx, chosen)
	if err != nil {
		return fmt.Errorf("finding the NATS server to stop: %w", err)
	}
	// Choose what to wait for before the server stops, so that a stream that is lost with its server fails the test.
	leads := (*server.Server).JetStreamIsLeader
	if s.find(hasStream) != nil {
		leads = leadsStream
	}
	victim.stop()
	if _, err := s.await(ctx, leads); err != nil {
		return fmt.Errorf("waiting for another NATS server to lead: %w", err)
	}
	if _, err := s.await(ctx, chosen); err != nil {
		return fmt.Errorf("waiting for another NATS server to take over: %w", err)
	}
	return nil
}

// leads reports whether a server leads the event stream. Before the first event there is no stream, and it reports
// whether the server leads the cluster.
func (s *Server) leads(instance *server.Server) bool {
	return leadsStream(instance) || (instance.JetStreamIsLeader() && s.find(hasStream) == nil)
}

func formed(instance *server.Server) bool {
	info, err := instance.Jsz(nil)
	return err == nil && instance.JetStreamIsLeader() && info.Meta != nil && len(info.Meta.Replicas) == info.Meta.Size-1 &&
		!slices.ContainsFunc(info.Meta.Replicas, func(peer *server.PeerInfo) bool { return !peer.Current })
}

func leadsStream(instance *server.Server) bool {
	return instance.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, bus.EventStream)
}

func hasStream(instance *server.Server) bool {
	info, err := instance.Jsz(nil)
	return err == nil && info.Streams > 0
}

func serves(user string) func(*server.Server) bool {
	return func(instance *server.Server) bool {
		connections, err := instance.Connz(&server.ConnzOptions{Username: true, User: user})
		return err == nil && len(connections.Conns) > 0
	}
}

func (s *Server) find(matches func(*server.Server) bool) *member {
	if i := slices.IndexFunc(s.members, func(m *member) bool { return m.running != nil && matches(m.running) }); i >= 0 {
		return s.members[i]
	}
	return nil
}

func (s *Server) await(ctx context.Context, matches func(*server.Server) bool) (found *member, err error) {
	err = wait.PollUntilContextTimeout(ctx, readyPoll, electionTimeout, true, func(context.Context) (bool, error) {
		found = s.find(matches)
		return found != nil, nil
	})
	return found, err
}

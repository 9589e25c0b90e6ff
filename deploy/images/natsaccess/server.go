package natsaccess

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/crypto/bcrypt"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/pki"
)

// ConfigFile is the file that the server's own configuration includes.
const ConfigFile = "access.conf"

const (
	routeUser = "route"
	routePort = 6222
)

// Server describes one server.
type Server struct {
	// Hosts are the names by which clients reach it.
	Hosts []string
	// Issued, if set, is a directory with an outside issuer's tls.crt, tls.key and ca.crt.
	Issued string
	// Peers has the host:port of every server's routes, if they form a cluster. RoutePassword is then required.
	Peers         []string
	RoutePassword string
}

// serverConfig is a part of NATS's configuration, whose syntax includes JSON.
type serverConfig struct {
	TLS           tlsConfig      `json:"tls"`
	Cluster       *clusterConfig `json:"cluster,omitempty"`
	Authorization struct {
		Users []serverUser `json:"users"`
	} `json:"authorization"`
}

type tlsConfig struct {
	CertFile string `json:"cert_file"`
	KeyFile  string `json:"key_file"`
	CAFile   string `json:"ca_file"`
	// Timeout is in seconds. The default of two is short for a busy node.
	Timeout int `json:"timeout"`
}

// clusterConfig requires both a certificate and a password from a peer. No user's permissions limit a peer, and a
// certificate alone proves little, because an outside issuer may sign for the whole company.
type clusterConfig struct {
	Name string `json:"name"`
	Port int    `json:"port"`
	// NoAdvertise keeps clients on the Service: no certificate has a pod's address.
	NoAdvertise   bool      `json:"no_advertise"`
	Routes        []string  `json:"routes"`
	TLS           tlsConfig `json:"tls"`
	Authorization login     `json:"authorization"`
}

type login struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

type serverUser struct {
	login
	Permissions struct {
		Publish   permission `json:"publish"`
		Subscribe permission `json:"subscribe"`
	} `json:"permissions"`
}

type permission struct {
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}

// only allows subjects and nothing else. NATS would read an empty list as everything.
func only(subjects []string) permission {
	if len(subjects) == 0 {
		return permission{Deny: []string{">"}}
	}
	return permission{Allow: subjects}
}

// WriteServerFiles is WriteFiles for a lone server with a certificate for hosts.
func (c Credentials) WriteServerFiles(dir string, hosts []string, now time.Time) error {
	return c.WriteFiles(dir, Server{Hosts: hosts}, now)
}

// WriteFiles gives dir a ConfigFile that requires TLS and admits only the users, each with its own
// permissions, and a new certificate unless one is issued.
func (c Credentials) WriteFiles(dir string, server Server, now time.Time) error {
	certificates := cmp.Or(server.Issued, dir)
	config := serverConfig{TLS: tlsConfig{
		CertFile: filepath.Join(
			certificates,
			corev1.TLSCertKey,
		),
		KeyFile: filepath.Join(certificates, corev1.TLSPrivateKeyKey),
		CAFile:  filepath.Join(certificates, AuthorityKey),
		Timeout: 10,
	}}
	if server.Issued == "" {
		if err := c.writeCertificate(config.TLS, server, now); err != nil {
			return err
		}
	}
	if len(server.Peers) > 0 {
		config.Cluster = server.cluster(config.TLS)
	}
	for _, user := range c.Users {
		// The passwords are random and long, so a costlier hash would only slow down connecting.
		hash, err := bcrypt.GenerateFromPassword([]byte(user.Password), bcrypt.MinCost)
		if err != nil {
			return fmt.Errorf("hashing the password of %s: %w", user.User, err)
		}
		entry := serverUser{login: login{user.User, string(hash)}}
		entry.Permissions.Publish, entry.Permissions.Subscribe = only(user.Publish), only(user.Subscribe)
		config.Authorization.Users = append(config.Authorization.Users, entry)
	}

	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	// NATS does not understand the escape that the wildcard ">" would get.
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(config); err != nil {
		return fmt.Errorf("encoding the server's configuration: %w", err)
	}
	return os.WriteFile(filepath.Join(dir, ConfigFile), text.Bytes(), 0o600)
}

func (c Credentials) writeCertificate(files tlsConfig, server Server, now time.Time) error {
	hosts := slices.Clone(server.Hosts)
	for _, peer := range server.Peers {
		host, _, err := net.SplitHostPort(peer)
		if err != nil {
			return fmt.Errorf("reading a peer: %w", err)
		}
		hosts = append(hosts, host)
	}
	pair, err := pki.NewPeer(c.Authority, hosts, now, lifetime)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(files.CertFile, pair.Cert, 0o600),
		os.WriteFile(files.KeyFile, pair.Key, 0o600),
		os.WriteFile(files.CAFile, c.Authority.Cert, 0o600),
	)
}

func (s Server) cluster(files tlsConfig) *clusterConfig {
	cluster := &clusterConfig{
		Name:          "refit",
		Port:          routePort,
		NoAdvertise:   true,
		TLS:           files,
		Authorization: login{routeUser, s.RoutePassword},
	}
	for _, peer := range s.Peers {
		route := url.URL{Scheme: "nats-route", Host: peer, User: url.UserPassword(routeUser, s.RoutePassword)}
		cluster.Routes = append(cluster.Routes, route.String())
	}
	return cluster
}

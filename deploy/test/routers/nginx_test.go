package routers

import (
	"regexp"
	"strings"

	"refit.dev/shared/router"
)

// withIngress replaces the user's Ingress.
func (r *trial) withIngress(spec string) {
	r.Helper()
	must(r.T, r.admin.Delete(r.Context(), r.parse(r.needs)))
	r.create("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: " + spec + "}")
}

func pathTo(service, port string) string {
	return "{path: /" + service + ", pathType: Prefix, backend: {service: {name: " + service + ", port: {" + port + "}}}}"
}

func testSharedIngress(r *trial) {
	shop := pathTo("cart", "number: 80") + ", " + pathTo("web", "number: 80")
	r.withIngress("{rules: [{host: bare.example.com}, " +
		"{host: shop.example.com, http: {paths: [" + shop + "]}}, " +
		"{host: blog.example.com, http: {paths: [" + pathTo("blog", "number: 80") + "]}}]}")
	cart := *r
	cart.route = strings.Replace(r.route, canary, "web-cart-canary", 1)
	cart.adopt(r.create(strings.Replace(baseCanary, "name: web", "name: cart", 2)))

	r.apply(weight(30))
	if observed, err := cart.router.Observe(r.Context(), cart.canary); err != nil || observed.Weight != 0 {
		r.Errorf("before it has a copy, the second Canary observes %+v, %v", observed, err)
	}
	cart.apply(weight(10))
	r.rests(weight(30))
	r.has("spec", "path: /web", canary)
	r.lacks("spec", "cart", "blog", "bare")
	cart.has("spec", "path: /cart", "cart-canary")
	cart.lacks("spec", "web", "blog", "bare")

	// ingress-nginx labels a request with the original Ingress, and with the upstream that it chose.
	matchers := cart.router.RequestMetrics(cart.canary, router.CanaryPods{}).Matchers[0]
	pattern := regexp.MustCompile(`canary=~"(.*)"`).FindStringSubmatch(matchers)
	for upstream, counted := range map[string]bool{
		"cart-canary-80": true, "cart-canary-http": true, "web-canary-80": false,
	} {
		if pattern == nil || whole(pattern[1], r.canary.Namespace+"-"+upstream) != counted {
			r.Errorf("%s counts %s: want %t", matchers, upstream, counted)
		}
	}

	// The second keeps its copy when the first name becomes free.
	must(r.T, r.router.Remove(r.Context(), r.canary))
	cart.rests(weight(10))
	must(r.T, cart.router.Remove(r.Context(), cart.canary))
	if left := r.objects(); len(left) != 1 {
		r.Errorf("these are left: %v", left)
	}
}

func testDefaultBackend(r *trial) {
	for _, c := range []struct {
		fallback, host string
		copied         bool
	}{
		{"web", "shop.example.com", true},
		{"cart", "shop.example.com", false},
		// ingress-nginx would give the canary a share of the requests for /cart.
		{"web", "", false},
	} {
		r.withIngress(
			"{defaultBackend: {service: {name: " + c.fallback + ", port: {number: 80}}}, rules: [{host: '" + c.host +
				"', http: {paths: [" + pathTo("cart", "number: 80") + ", " + pathTo("web", "number: 80") + "]}}]}",
		)
		r.apply(weight(30))
		if spec := r.text("spec"); strings.Contains(spec, "defaultBackend") != c.copied {
			r.Errorf("with %+v the copy is:\n%s", c, spec)
		}
	}
}

func testNamedPort(r *trial) {
	r.create("{apiVersion: v1, kind: Service, metadata: {name: web}, " +
		"spec: {ports: [{name: site, port: 80}, {name: admin, port: 9000}]}}")
	r.create("{apiVersion: v1, kind: Service, metadata: {name: web-canary}, " +
		"spec: {ports: [{name: http, port: 80}, {name: admin, port: 9000}]}}")
	for original, copied := range map[string]string{
		"name: site": "number: 80", "name: admin": "name: admin", "number: 9000": "number: 9000",
	} {
		r.withIngress("{rules: [{http: {paths: [" + pathTo("web", original) + "]}}]}")
		r.apply(weight(30))
		r.has("spec", copied)
	}
}

package sidecars

// native upgrades a native sidecar. It is also the control for the hot upgrade's test: the same load must see
// failures during this cold upgrade.
func native(s *scenario) {
	s.deploy(s.example("native"))
	for _, pod := range s.appPods() {
		s.must(
			claim(len(pod.Spec.InitContainers) == 1 && len(pod.Spec.Containers) == 1,
				"the sidecar of pod %s is not an init container",
				pod.Name),
		)
	}
	traffic := s.startLoad("proxy 1")

	s.edit("proxy:1", "proxy:2")
	h := s.complete()
	s.must(h.AllRun(edge, "2"), h.Restarted(edge, 1), h.Restarted(shop, 0), h.SamePods(), h.AtMostDown(1))
	traffic.AwaitAnswersFrom(through("proxy 2"))
	s.must(
		claim(
			traffic.Finish() != nil || !s.Traffic,
			"the load did not notice three restarts, so it proves nothing about a hot upgrade",
		),
	)
}

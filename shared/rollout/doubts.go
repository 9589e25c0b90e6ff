package rollout

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/shared/rollout/snapshot"
)

// landingTime is how long after its request has failed a write may still be stored.
const landingTime = 5 * time.Second

// doubts tracks the pods that may have been changed without the cache showing it yet. Taken for untouched, such a
// pod would use up neither maxUnavailable nor a Gate's quota, and a rollback would end without it.
type doubts struct {
	mu         sync.Mutex
	unanswered map[types.UID]unanswered
	// asked holds, for each pod that has been read for it, the time of a budget's entry that none of its records explains.
	asked map[types.UID]time.Time
	// lost holds the version of each pod at which a write turned out not to have been stored.
	lost map[types.UID]string
	// informed is set once no earlier leader can have made a write that the cache lacks.
	informed bool
}

// unanswered is a write that may or may not have been stored.
type unanswered struct {
	// version is the one that a patch was conditional on. A removal has none.
	version string
	// landsBy is when what the API server says of the pod can be believed.
	landsBy time.Time
	// failure is what to report if the write keeps getting lost.
	failure snapshot.Refusal
}

func (u unanswered) shownBy(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || (u.version != "" && older(u.version, pod.ResourceVersion))
}

// question is a pod that has to be read from the API server.
type question struct {
	pod *corev1.Pod
	// write is the one that got no answer, if any did.
	write *unanswered
	// reservedAt is the time of its unexplained entry, if it has one.
	reservedAt time.Time
}

func (d *doubts) add(pod types.UID, write unanswered) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.unanswered == nil {
		d.unanswered = map[types.UID]unanswered{}
	}
	d.unanswered[pod] = write
}

// review forgets what the members now show, and returns what has to be asked before a decision can be made.
// If it is too early to ask, it returns nothing but that.
func (d *doubts) review(subject Subject, world World) (questions []question, early bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	inherited := !d.informed && subject.Status.StartedAt != nil && len(world.Budgets) > 0
	if !inherited && len(d.unanswered)+len(d.lost)+len(d.asked) == 0 {
		return nil, false
	}
	open, asked, lost := map[types.UID]unanswered{}, map[types.UID]time.Time{}, map[types.UID]string{}
	for i := range subject.Members {
		q := question{pod: subject.Members[i].Pod}
		uid := q.pod.UID
		if write, sent := d.unanswered[uid]; sent && !write.shownBy(q.pod) {
			open[uid], q.write, early = write, new(write), early || write.landsBy.After(world.Now)
		}
		if version, found := d.lost[uid]; found && version == q.pod.ResourceVersion {
			lost[uid] = version
		}
		if inherited && q.pod.DeletionTimestamp == nil {
			q.reservedAt = unexplainedEntry(q.pod, subject.RecordOwner(), world)
		}
		if !q.reservedAt.IsZero() {
			asked[uid] = d.asked[uid]
		}
		if q.write != nil || !q.reservedAt.Equal(asked[uid]) {
			questions = append(questions, q)
		}
	}
	if d.unanswered, d.asked, d.lost = open, asked, lost; early {
		return nil, true
	}
	return questions, false
}

// answered closes a question of the latest review. It reports whether this is the second write in a row to the
// pod that was lost, when trying on would only hold up the other pods.
func (d *doubts) answered(q question, changed bool) (hopeless bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.unanswered, q.pod.UID)
	d.asked[q.pod.UID] = q.reservedAt
	if q.write != nil && !changed {
		_, hopeless = d.lost[q.pod.UID]
		d.lost[q.pod.UID] = q.pod.ResourceVersion
	}
	return hopeless
}

// unexplainedEntry returns the time of the latest entry for pod in a budget that none of its records has noted. That
// may be all that a new leader has seen of the last one's write.
func unexplainedEntry(pod *corev1.Pod, owner string, world World) (latest time.Time) {
	for _, covering := range world.Budgets[pod.Namespace] {
		at := covering.ReservedAt(pod.Name)
		if at != nil && at.After(latest) && !world.Parse(pod, owner).HasReservation(at) {
			latest = at.Time
		}
	}
	return latest
}

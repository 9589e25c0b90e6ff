package podupdate

import (
	"cmp"
	"encoding/json"
	"slices"
)

// PreviousContainer is a container as it was before an update. A different ID in the pod's status shows that the
// kubelet has restarted the container.
type PreviousContainer struct {
	Name     string `json:"-"`
	Image    string `json:"image"`
	ID       string `json:"id,omitempty"`
	ImageID  string `json:"imageID,omitempty"`
	Restarts int32  `json:"restarts,omitempty"`
	// Final is set if restoring Image would not undo the update, because the container's env changes too, or because
	// Image is an alias. A rollback then waits until the kubelet has acted on the update.
	Final bool `json:"final,omitempty"`
}

// PreviousContainers is sorted by name, and stored as a JSON object with the names as keys. It is a slice because a
// controller keeps one for every pod, and a map would be several times the size of its content.
type PreviousContainers []PreviousContainer

// Of returns the entry for a container, or the zero value if the update did not change that container.
func (b PreviousContainers) Of(container string) PreviousContainer {
	for _, before := range b {
		if before.Name == container {
			return before
		}
	}
	return PreviousContainer{}
}

// with returns a new list that also has newer's entries. They replace any of the same name.
func (b PreviousContainers) with(newer ...PreviousContainer) PreviousContainers {
	all := slices.Concat(newer, b)
	slices.SortStableFunc(all, func(a, b PreviousContainer) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b PreviousContainer) bool { return a.Name == b.Name })
}

// MarshalJSON writes the list as an object that is keyed by container name.
func (b PreviousContainers) MarshalJSON() ([]byte, error) {
	byName := make(map[string]PreviousContainer, len(b))
	for _, before := range b {
		byName[before.Name] = before
	}
	return json.Marshal(byName)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (b *PreviousContainers) UnmarshalJSON(data []byte) error {
	var byName map[string]PreviousContainer
	if err := json.Unmarshal(data, &byName); err != nil {
		return err
	}
	var all []PreviousContainer
	for name, before := range byName {
		before.Name = name
		all = append(all, before)
	}
	*b = PreviousContainers(nil).with(all...)
	return nil
}

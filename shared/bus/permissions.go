package bus

// Operator is the NATS user for people and their tools. It reads everything and publishes nothing
// that a service acts on.
const Operator = "operator"

// Account is what one NATS user may do.
type Account struct {
	User      string
	Publish   []string
	Subscribe []string
}

// InboxPrefix is the prefix that a user must give its reply subjects. Each user has its own, so
// that none can read another's replies.
func InboxPrefix(user string) string { return "_INBOX_" + user }

// Accounts lists the users that a NATS server needs for Refit, with the least that each requires.
func Accounts() []Account {
	analyzer := serviceAccount(CanaryAnalyzer)
	analyzer.Publish = append(analyzer.Publish, verdictSubject(anyToken, anyToken), progressSubject(KindCanary, anyToken))
	analyzer.Subscribe = append(analyzer.Subscribe, progressSubject(anyToken, anyToken))

	upgrader := ownerAccount(SidecarUpgrader, KindSidecarSet)
	upgrader.Subscribe = append(
		upgrader.Subscribe,
		progressSubject(KindInPlaceRollout, anyToken),
		progressSubject(KindCanary, anyToken),
	)

	return []Account{
		serviceAccount(Injector),
		upgrader,
		ownerAccount(InPlaceUpdater, KindInPlaceRollout),
		analyzer,
		operatorAccount(),
	}
}

func serviceAccount(service Service) Account {
	return Account{
		User: string(service),
		Publish: []string{
			eventSubject(service, anyToken, anyToken, anyToken),
			// Whichever service first finds the stream missing creates it, so a server that lost its data recovers.
			"$JS.API.STREAM.CREATE." + EventStream,
		},
		Subscribe: []string{InboxPrefix(string(service)) + ".>"},
	}
}

func ownerAccount(service Service, kind string) Account {
	account := serviceAccount(service)
	account.Publish = append(account.Publish, progressSubject(kind, anyToken))
	account.Subscribe = append(account.Subscribe,
		verdictSubject(kind, anyToken), eventSubject(Injector, anyToken, kind, anyToken))
	return account
}

func operatorAccount() Account {
	return Account{
		User: Operator,
		Publish: []string{
			"$JS.API.INFO",
			"$JS.API.STREAM.NAMES",
			"$JS.API.STREAM.LIST",
			"$JS.API.STREAM.INFO." + EventStream,
			"$JS.API.CONSUMER.*." + EventStream,
			"$JS.API.CONSUMER.*." + EventStream + ".>",
			"$JS.API.CONSUMER.MSG.NEXT." + EventStream + ".*",
			"$JS.ACK.>",
			"$JS.FC.>",
		},
		Subscribe: []string{"refit.>", InboxPrefix(Operator) + ".>"},
	}
}

# Paper Boats is an invented company that sells ferry tickets. Nobody and nothing here exists.
team: paper-boats
people: {ada: admin, ben: member, cleo: member}
invited: [omar]
# An agent's user, and what it connects with: a client (through OAuth) or a key.
agents:
  ada-claude-code: {user: ada, key: Work laptop}
  ada-claude: {user: ada, client: Claude}
  ben-cursor: {user: ben, client: Cursor}
  cleo-codex: {user: cleo, key: Desktop}
  ci: {key: Nightly pipeline}
  support-bot: {key: Help desk}
groups:
  on-call: ["user:ada", "user:ben"]
grants:
  - ["group:on-call", ops, write]
  - ["*", ops, read]
  - ["agent:support-bot", shared, propose]
  - ["agent:support-bot", "projects/*", read]
  - ["agent:support-bot", ops, none]

# `ago` is in days. `as` names a memory for `links`, `replaces` and `changes`.
memories:
  - {ago: 96, by: ada-claude-code, in: shared, type: decision, pin: true, tags: [database], as: postgres,
     title: PostgreSQL is the database for every service,
     text: "We use PostgreSQL for every service. One engine means one way to back up, migrate and debug. We looked at a document store for timetables and turned it down: the data is relational."}
  - {ago: 95, by: ben-cursor, in: shared, type: research, tags: [database], as: documents,
     title: A document store made timetable joins slow,
     text: "In a two-day trial, a search across sailings, vessels and fares took 480 ms in the document store and 35 ms in PostgreSQL."}
  - {ago: 80, by: cleo-codex, in: shared, type: note, title: The design review moved to the small room,
     text: "The big room is being painted, so the design review is in the small room for a while."}
  - {ago: 74, by: ben-cursor, in: projects/booking, type: note, title: Old fixtures are in a zip file,
     text: "Test fixtures from before the rewrite are in tests/legacy.zip, in case someone misses them."}
  - {ago: 62, by: ada-claude-code, in: shared, type: decision, tags: [releases], as: fridays,
     title: Releases go out on Fridays, text: "We release on Friday afternoons, after the weekly demo."}
  - {ago: 55, by: cleo-codex, in: projects/app, type: note, title: The simulator needs a restart after an update,
     text: "After a toolchain update the phone simulator shows a black screen until it is restarted."}
  - {ago: 52, by: ben-cursor, in: shared, type: note, title: Harbour office opening hours,
     text: "The harbour office answers questions about timetables from 8:00 to 12:00. Ask for @marit."}
  - {ago: 41, by: ada-claude, in: users/ada, type: preference, title: Short answers first,
     text: "Give me the conclusion first, then the reasons. I prefer tables to long lists."}
  - {ago: 29, by: ben-cursor, in: projects/booking, type: decision, tags: [money], as: cents,
     title: Money is stored in whole cents,
     text: "Fares and refunds are integers in cents, with a currency code beside them. See src/fares/money.py."}
  - {ago: 29, by: ben-cursor, in: projects/booking, type: antipattern, tags: [money], as: floats,
     title: Never round a fare twice,
     text: "Rounding each leg and then the total overcharged return trips by a cent (BOAT-188). Round once, in src/fares/money.py."}
  - {ago: 28, by: cleo-codex, in: projects/app, type: decision, tags: [offline], as: offline,
     title: Tickets must open without a signal,
     text: "There is no signal on most piers. The app keeps each ticket on the phone, signed, and the gate checks the signature offline."}
  - {ago: 28, by: cleo-codex, in: projects/app, type: research, tags: [offline], as: signal,
     title: Six of nine piers have no signal,
     text: "@cleo walked all nine piers with two phones. Six had no usable signal at the gate."}
  - {ago: 27, by: ada-claude-code, in: ops, type: observation, tags: [incident], as: outage,
     title: Friday's release took bookings down for the weekend,
     text: "A migration locked the sailings table, and nobody saw the alert until Saturday noon (BOAT-204). About 300 bookings were lost."}
  - {ago: 26, by: ada-claude-code, in: shared, type: decision, tags: [releases], replaces: fridays, pin: true, as: tuesdays,
     title: Releases go out on Tuesday mornings,
     text: "We release on Tuesday mornings, so that someone is at a desk for the two days after. Urgent fixes need a second person watching."}
  - {ago: 26, by: ben-cursor, in: shared, type: antipattern, tags: [database, releases], as: locks,
     title: Do not add an index in a plain migration,
     text: "`CREATE INDEX` locks the table against writes. Use `CREATE INDEX CONCURRENTLY`, in a migration of its own. This caused BOAT-204."}
  - ago: 25
    by: ada-claude-code
    in: ops
    type: project
    tags: [releases, runbook]
    as: runbook
    title: How to roll back booking-api
    text: |
      Roll back first, and look for the cause afterwards.

      ## Steps
      1. Tell the on-call channel.
      2. Run `boats rollback booking-api`.
      3. Watch the error rate for 5 minutes.

      ## What to expect
      | Service | Back in | Sessions |
      |---|--:|---|
      | booking-api | 40 s | kept |
      | payments-gateway | 90 s | lost |

      > Never roll a migration back. Write a new one.
  - {ago: 24, by: cleo-codex, in: projects/app, type: handoff, title: Seat map is half done,
     text: "The seat map draws for the two small vessels. The large one has two decks, which src/seats/SeatMap.tsx cannot show yet (BOAT-219)."}
  - {ago: 22, by: ben-cursor, in: projects/booking, type: decision, tags: [booking], as: hold,
     title: Seat holds, text: "A seat is held for 10 minutes during checkout."}
  - {ago: 21, by: ada-claude, in: shared, type: preference, title: Say sailing and not trip,
     text: "In code and in the app, one departure of one vessel is a **sailing**. A **trip** is what a passenger books, and may have several."}
  - {ago: 20, by: ben-cursor, in: projects/booking, type: observation, tags: [payments], as: twice,
     title: The card processor sends each webhook up to three times,
     text: "payments-gateway got the same payment webhook three times within a second, and issued three tickets (BOAT-231)."}
  - {ago: 20, by: ben-cursor, in: projects/booking, type: decision, tags: [payments], as: idempotent,
     title: Every payment webhook is handled once by its event id,
     text: "payments-gateway stores each event id in the same transaction as the ticket. A repeat gets 200 and does nothing. See src/payments/webhooks.py."}
  - {ago: 19, by: cleo-codex, in: projects/app, type: antipattern, tags: [time], as: clock,
     title: Do not show a departure in the phone's time zone,
     text: "A tourist whose phone was still on home time missed the last ferry. Departures are always shown in the harbour's time."}
  - {ago: 18, by: ada-claude-code, in: shared, type: note, tags: [onboarding],
     text: "Run make seed to fill your local database with sample sailings."}
  - {ago: 17, by: ada-claude-code, in: shared, type: decision, as: reviews, title: One review is enough to merge,
     text: "A pull request needs one approval. Changes to payments-gateway also need @ben."}
  - {ago: 15, by: cleo-codex, in: projects/app, type: research, tags: [accessibility],
     title: Gate scanners fail on dark mode tickets,
     text: "The scanners at two piers cannot read a light code on a dark background. The ticket screen should stay white."}
  - {ago: 14, by: ben-cursor, in: shared, type: note, tags: [staging], as: staging, title: Staging database,
     text: "The staging database is reset every Monday."}
  - {ago: 13, by: ada-claude, in: users/ada, type: note, title: Ideas for the summer season,
     text: "Day passes for cyclists, and a waiting list for the evening sailings. Not discussed with anyone yet."}
  - {ago: 13, by: ben-cursor, in: users/ben, type: note, title: Ask about working Fridays from home,
     text: "This is private to ben. Not even an admin sees it."}
  - {ago: 12, by: ada-claude-code, in: ops, type: observation, tags: [performance], as: peak,
     title: booking-api peaks when the summer timetable opens,
     text: "Last year booking-api served 40 times its usual load in the first ten minutes. The connection pool was the limit, and not the processors."}
  - {ago: 11, by: ada-claude-code, in: ops, type: decision, tags: [performance, database], as: pooler,
     title: A connection pooler sits in front of PostgreSQL,
     text: "Every service connects through the pooler, in transaction mode. That rules out session settings and advisory locks."}
  - {ago: 10, by: ben-cursor, in: projects/booking, type: project, tags: [refunds], as: refunds,
     title: Automatic refunds for cancelled sailings,
     text: "When the harbour cancels a sailing, refund-worker pays everyone back without being asked (BOAT-240). Group bookings are still to do."}
  - {ago: 9, by: cleo-codex, in: shared, type: note, tags: [onboarding],
     text: "To fill your local database with sample sailings, run make seed."}
  - {ago: 8, by: cleo-codex, in: projects/app, type: preference, title: Tests sit beside the component,
     text: "In the app, SeatMap.test.tsx sits next to src/seats/SeatMap.tsx. There is no separate folder of tests."}
  - {ago: 7, by: ada-claude, in: shared, type: note, expires: 12d, title: The north pier is closed for repairs,
     text: "Sailings from the north pier leave from the fish market until the repairs end. @marit has the details."}
  - {ago: 6, by: ben-cursor, in: projects/booking, type: observation, tags: [refunds, payments], as: slow-refunds,
     title: Refunds fail on cards that have expired,
     text: "refund-worker gets an error for about 2% of refunds because the card has expired. Those need a bank transfer."}
  - {ago: 5, by: cleo-codex, in: projects/app, type: observation, as: wrong, title: Android users cannot buy tickets,
     text: "Checkout fails on every Android phone."}
  - {ago: 4, by: ada-claude-code, in: shared, type: antipattern, tags: [testing],
     title: Do not mock the database in booking tests,
     text: "Mocked tests passed while two passengers got the same seat. Tests for booking-api run against a real PostgreSQL."}
  - {ago: 3, by: cleo-codex, in: projects/booking, type: decision, tags: [booking], title: Seat holds,
     text: "A seat is held for 15 minutes during checkout."}
  - {ago: 2, by: ada-claude-code, in: shared, type: note, tags: [staging], title: Staging database,
     text: "The staging database is reset every Thursday."}
  - {ago: 1.2, by: cleo-codex, in: projects/app, type: decision, tags: [accessibility],
     title: The ticket screen is always white,
     text: "The ticket screen ignores dark mode and turns the brightness up, so that every gate scanner can read it (BOAT-252)."}
  - {ago: 0.2, by: ben-cursor, in: projects/booking, type: handoff, tags: [refunds], as: groups,
     title: Group refunds work but are not merged,
     text: "The branch group-refunds passes its tests. Still to do for BOAT-240: the mail to the group's organiser, and a look at partial cancellations."}
  - {ago: 0.04, by: ada-claude-code, in: shared, type: decision, tags: [releases], as: freeze,
     title: No releases in the week that the summer timetable opens,
     text: "booking-api takes 40 times its usual load that week. Only fixes go out, and @ben or @ada watches each one."}

changes:
  - {ago: 16, by: ben-cursor, memory: runbook, swap: ["for 5 minutes.", "for 15 minutes: payments arrive late."]}
  - {ago: 8, by: ada-claude-code, memory: runbook, swap: ["rollback booking-api`.", "rollback booking-api --drain`, so that checkouts can finish."]}
  - {ago: 4.5, by: cleo-codex, memory: wrong, forget: true}
  # This one may only propose.
  - {ago: 0.5, by: support-bot, memory: reviews, swap: ["also need @ben.", "or to refund-worker also need @ben."]}

proposals:
  - {ago: 1, by: support-bot, in: shared, type: observation, tags: [support], title: Passengers keep asking whether dogs need a ticket,
     text: "14 questions this week. Dogs travel free on the outer deck, but neither the app nor the confirmation mail says so."}

links:
  - [documents, supports, postgres]
  - [pooler, part_of, postgres]
  - [peak, supports, pooler]
  - [peak, supports, freeze]
  - [outage, causes, tuesdays]
  - [locks, related, outage]
  - [outage, causes, runbook]
  - [floats, supports, cents]
  - [signal, supports, offline]
  - [twice, causes, idempotent]
  - [slow-refunds, part_of, refunds]
  - [groups, part_of, refunds]

entities:
  - {name: booking-api, kind: service, aliases: [the booking service], about: Sells seats and holds them during checkout.}
  - {name: payments-gateway, kind: service, aliases: [paygate], about: The only service that talks to the card processor.}

# What agents write as a matter of course, each replacing its last. `weekdays` count from Monday as 0.
routines:
  - {by: ci, in: projects/booking, type: observation, weekdays: [0, 1, 2, 3, 4], title: Nightly build,
     text: "The nightly build passed {number} tests."}
  - {by: ben-cursor, in: users/ben, type: handoff, weekdays: [0, 1, 3], title: Where I stopped, text: "Working on BOAT-{number}."}
  - {by: cleo-codex, in: projects/app, type: handoff, weekdays: [0, 1, 2, 3], title: The app's latest test build,
     text: "Build {number} is with the testers."}
  - {by: ada-claude, in: users/ada, type: note, weekdays: [0, 2], title: Next to review, text: "Pull request {number} is next."}
  - {by: ben-cursor, in: ops, type: observation, weekdays: [1, 2], title: Checkout after the release,
     text: "Checkout takes {number} ms at the 95th percentile."}
  - {by: ada-claude-code, in: shared, type: project, weekdays: [1], title: This week's release,
     text: "Release {number} of booking-api went out without a rollback."}

board:
  - {by: ben-cursor, action: claim, task: Group refunds, namespace: projects/booking, ttl: 8h}
  - {by: ada-claude-code, action: notice, text: Staging is down until the pooler is upgraded., namespace: shared, ttl: 8h}

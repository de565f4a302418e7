/* One flat cohort of two ClusterQueues under Kueue v0.14.1's classical preemption: one resource,
 * no limits, borrowWithinCohort: Never. Written apart from the Python model, as its peer.
 *
 * scenario.h defines N, SETUP, EACH, STICKY (0 gives v0.14.0, which has loops to find), and
 * SWEEP if quotas and requests are to be swept.
 * Compile-time switches choose what is checked: QUOTA_LIMITS, PRIORITY_INVERSION,
 * PREEMPTION_LOOP, or STARVATION (of workload WATCHED). */

#define NEVER 0
#define LOWER_PRIORITY 1
#define NEWER_EQUAL 2
#define ANY 3

#define ABSENT 0
#define QUEUED 1
#define INADMISSIBLE 2
#define ADMITTED 3
#define EVICTING 4
#define GONE 5

#define NO_FIT 0
#define NO_CANDIDATES 1
#define PREEMPT 2
#define FIT 3

#define NOBODY 255

#include "scenario.h"

/* Swept numbers are part of the state; the rest of the setup is constant. */
#ifdef SWEEP
byte nominal[2], request[N];
#else
hidden byte nominal[2], request[N];
#endif
hidden byte queue[N], rank[N], strict_fifo[2], within[2], reclaim[2];

/* age and since count from 1, without gaps; 0 is "does not apply". */
byte status[N], age[N], since[N], sticky[2];

hidden byte i, j, k, q, n, top, best, attempt, set_aside, granted, evicted, first;
hidden byte used[2], head[2], mode[2], borrows[2], victims[2], order[N];
hidden byte t_mode, t_borrows, t_victims, foreign, may_borrow, preempted;
hidden short rest[2], counted[2], room;

#define PENDING(w) (status[w] == QUEUED || status[w] == INADMISSIBLE)
#define HOLDS(w) (status[w] == ADMITTED || status[w] == EVICTING)
#define TOTAL (nominal[0] + nominal[1])
#define BIT(w) (1 << (w))
#define AHEAD(a, b) (rank[a] > rank[b] || (rank[a] == rank[b] && age[a] < age[b]))
#define SETTING(w, v) (queue[v] == queue[w] -> within[queue[w]] : reclaim[queue[w]])
#define MAY_PREEMPT(w, v) (SETTING(w, v) == ANY || (SETTING(w, v) != NEVER && rank[w] > rank[v]) \
    || (SETTING(w, v) == NEWER_EQUAL && AHEAD(w, v)))
/* Lower goes first: leaving already, another queue's, low priority, got its quota last. */
#define VICTIM_KEY(w, v) ((((status[v] != EVICTING) * 2 + (queue[v] == queue[w])) * 256 \
    + rank[v]) * 256 + 255 - since[v])
#define FITS(w) (rest[0] + rest[1] + request[w] <= TOTAL \
    && (may_borrow || rest[queue[w]] + request[w] <= nominal[queue[w]]))

inline tally() {
    used[0] = 0; used[1] = 0;
    for (i : 0 .. N - 1) { used[queue[i]] = used[queue[i]] + (HOLDS(i) -> request[i] : 0) }
}

inline list_candidates(w) {
    n = 0; foreign = 0;
    for (i : 0 .. N - 1) {
        if
        :: (HOLDS(i) && MAY_PREEMPT(w, i)
            && (queue[i] == queue[w] || used[queue[i]] > nominal[queue[i]])) ->
            foreign = foreign || queue[i] != queue[w];
            j = n;
            do
            :: j > 0 && VICTIM_KEY(w, i) < VICTIM_KEY(w, order[j - 1]) -> order[j] = order[j - 1]; j--
            :: else -> break
            od;
            order[j] = i; n++
        :: else
        fi
    }
}

inline take_victims(w) {
    rest[0] = used[0]; rest[1] = used[1]; t_victims = 0; j = 0;
    do
    :: j < n && !(t_victims && FITS(w)) ->
        k = order[j];
        if
        :: queue[k] == queue[w] || (rest[queue[k]] > nominal[queue[k]] && !(may_borrow && t_borrows)) ->
            rest[queue[k]] = rest[queue[k]] - request[k]; t_victims = t_victims | BIT(k)
        :: else
        fi;
        j++
    :: else -> break
    od;
    if
    :: t_victims && FITS(w) ->
        j--;
        do
        :: j > 0 ->
            j--; k = order[j];
            if
            :: t_victims & BIT(k) ->
                rest[queue[k]] = rest[queue[k]] + request[k];
                if
                :: FITS(w) -> t_victims = t_victims & ~BIT(k)
                :: else -> rest[queue[k]] = rest[queue[k]] - request[k]
                fi
            :: else
            fi
        :: else -> break
        od
    :: else -> t_victims = 0
    fi
}

/* Tries w as its queue's head. Needs tally(); leaves t_mode, t_borrows and t_victims. */
inline try(w) {
    t_victims = 0;
    t_borrows = used[queue[w]] + request[w] > nominal[queue[w]];
    if
    :: used[0] + used[1] + request[w] <= TOTAL -> t_mode = FIT
    :: used[0] + used[1] + request[w] > TOTAL && request[w] > nominal[queue[w]] ->
        t_mode = NO_FIT; t_borrows = 0
    :: else ->
        list_candidates(w);
        /* A queue that is below its quota but would pass it first tries not to borrow. */
        may_borrow = !(foreign && t_borrows && used[queue[w]] < nominal[queue[w]]);
        attempt = (foreign && used[queue[w]] < nominal[queue[w]] -> 2 : 1);
        do
        :: attempt && !t_victims -> take_victims(w); may_borrow = !may_borrow; attempt--
        :: else -> break
        od;
        if
        :: t_victims -> t_mode = PREEMPT; t_borrows = rest[queue[w]] + request[w] > nominal[queue[w]]
        :: else -> t_mode = NO_CANDIDATES
        fi
    fi
}

inline release(w) {
    top = since[w]; since[w] = 0; n = 0;
    for (i : 0 .. N - 1) { n = n || since[i] == top }
    for (i : 0 .. N - 1) {
        since[i] = since[i] - (!n && since[i] > top);
        status[i] = (status[i] == INADMISSIBLE -> QUEUED : status[i])
    }
}

inline pick_heads() {
    head[0] = NOBODY; head[1] = NOBODY;
    for (i : 0 .. N - 1) {
        q = queue[i];
        if
        :: status[i] == QUEUED && (head[q] == NOBODY || sticky[q] == i + 1
            || (sticky[q] != head[q] + 1 && AHEAD(i, head[q]))) -> head[q] = i
        :: else
        fi
    }
}

inline handle(c) {
    best = head[c];
    if
    :: mode[c] <= NO_CANDIDATES ->
        if
        :: mode[c] == NO_CANDIDATES && reclaim[c] != ANY ->
            room = (borrows[c] -> request[best] : nominal[c] - counted[c]);
            room = (room > request[best] -> request[best] : room);
            counted[c] = counted[c] + (room > 0 -> room : 0)
        :: else
        fi;
        set_aside = set_aside | (strict_fifo[c] -> 0 : BIT(best))
    :: else ->
        room = TOTAL - counted[0] - counted[1];
        for (i : 0 .. N - 1) { room = room + ((evicted | victims[c]) & BIT(i) -> request[i] : 0) }
        if
        :: !(evicted & victims[c]) && request[best] <= room ->
            counted[c] = counted[c] + request[best];
            evicted = evicted | victims[c];
            if
            :: victims[c] -> sticky[c] = (strict_fifo[c] || !STICKY -> 0 : best + 1)
            :: else -> granted = granted | BIT(best); sticky[c] = (sticky[c] == best + 1 -> 0 : sticky[c])
            fi
        :: else -> victims[c] = 0
        fi
    fi
}

#ifdef PRIORITY_INVERSION
hidden byte rival, winner, news;
inline judge_winners() {
    for (q : 0 .. 1) {
        winner = head[q]; news = 0;
        for (i : 0 .. N - 1) { news = news || (victims[q] & BIT(i) && status[i] == ADMITTED) }
        for (rival : 0 .. N - 1) {
            if
            :: (winner != NOBODY && (news || granted & BIT(winner))
                && PENDING(rival) && queue[rival] == q && rank[rival] > rank[winner]) ->
                try(rival); assert(t_mode <= NO_CANDIDATES)
            :: else
            fi
        }
    }
}
#endif

#if defined(PREEMPTION_LOOP) || defined(STARVATION)
#define LIVENESS
bit seen;
#endif

/* Whether the step just taken is one that a bad cycle must pass. */
#ifdef STARVATION
inline observe(preemption) {
    seen = PENDING(WATCHED);
    for (i : 0 .. N - 1) {
        seen = seen && !(strict_fifo[queue[i]] && queue[i] == queue[WATCHED] && PENDING(i) && AHEAD(i, WATCHED))
    }
    if
    :: seen -> tally(); try(WATCHED); seen = t_mode > NO_CANDIDATES
    :: else
    fi
}
ltl starvation { !(<>[]PENDING(WATCHED) && []<>seen) }
#elif defined(PREEMPTION_LOOP)
#define observe(preemption) seen = preemption
ltl preemption_loop { ![]<>seen }
#else
#define observe(preemption) skip
#endif

inline cycle() {
    tally(); pick_heads();
    for (q : 0 .. 1) {
        victims[q] = 0;
        if
        :: head[q] != NOBODY -> try(head[q]); mode[q] = t_mode; borrows[q] = t_borrows; victims[q] = t_victims
        :: else
        fi
    }
    first = head[0] == NOBODY || (head[1] != NOBODY && (borrows[1] < borrows[0]
        || (borrows[1] == borrows[0] && AHEAD(head[1], head[0]))));
    counted[0] = used[0]; counted[1] = used[1]; granted = 0; evicted = 0; set_aside = 0;
    handle(first);
    if
    :: head[1 - first] != NOBODY -> handle(1 - first)
    :: else
    fi;
#ifdef PRIORITY_INVERSION
    judge_winners();
#endif
    top = 0; preempted = 0;
    for (i : 0 .. N - 1) { top = (since[i] > top -> since[i] : top) }
    for (i : 0 .. N - 1) {
        if
        :: granted & BIT(i) -> status[i] = ADMITTED; since[i] = top + 1
        :: evicted & BIT(i) -> preempted = preempted || status[i] == ADMITTED; status[i] = EVICTING
        :: set_aside & BIT(i) -> status[i] = INADMISSIBLE
        :: else
        fi
    }
#ifdef QUOTA_LIMITS
    tally(); assert(used[0] + used[1] <= TOTAL);
#endif
    observe(preempted)
}

inline submit(w) {
    top = 0;
    for (i : 0 .. N - 1) { top = (age[i] > top -> age[i] : top) }
    status[w] = QUEUED; age[w] = top + 1;
    observe(0)
}

inline finish(w) {
    release(w);
    for (i : 0 .. N - 1) { age[i] = age[i] - (age[i] > age[w]) }
    status[w] = GONE; age[w] = 0;
    observe(0)
}

inline leave(w) { release(w); status[w] = QUEUED; observe(0) }

#define USER(w) :: d_step { status[w] == ABSENT -> submit(w) } :: d_step { HOLDS(w) -> finish(w) }
#define LEAVE(w) :: d_step { status[w] == EVICTING -> leave(w) }
#define IS_QUEUED(w) || status[w] == QUEUED
#define CYCLE :: d_step { (false EACH(IS_QUEUED)) -> cycle() }

#ifdef LIVENESS
/* Weak fairness is by process, so each internal event has its own; users may idle for ever. */
proctype scheduler() { do CYCLE od }
proctype kubelet(byte w) { do LEAVE(w) od }
#define START(w) run kubelet(w);
#endif

init {
    atomic {
        d_step { SETUP };
#ifdef SWEEP
        SWEEP;
#endif
#ifdef LIVENESS
        run scheduler(); EACH(START)
#endif
        skip
    }
end:
#ifdef LIVENESS
    do EACH(USER) :: d_step { observe(0) } od
#else
    do CYCLE EACH(LEAVE) EACH(USER) od
#endif
}

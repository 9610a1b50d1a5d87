// The patterns of litmus.c that use asynchronous copies, mbarriers, clusters and dependent launches.
// clang-format off
#define BY(who, code) "{ @!" who " bra S; " code " S: }"
#define SYNC "bar.sync 0;"
#define INIT_BARRIERS LEADER("mbarrier.init.shared.b64 [full], 1; mbarrier.init.shared.b64 [empty], 1;")
#define AWAIT_PHASE(barrier, parity) "{ W: mbarrier.try_wait.parity.shared.b64 p, [" barrier "], " parity "; @!p bra W; }"
#define AWAIT(barrier) AWAIT_PHASE(barrier, "0")
#define ARRIVE(barrier) "mbarrier.arrive.shared.b64 _, [" barrier "];"
#define EXPECT(bytes) "mbarrier.arrive.expect_tx.shared.b64 _, [full], " bytes ";"
#define COPY_TO(where) "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [" where "], [data], 64, [full];"
#define LOAD EXPECT("64") COPY_TO("tile")
#define STORE "cp.async.bulk.global.shared::cta.bulk_group [data], [tile], 64; cp.async.bulk.commit_group;"
#define REDUCE "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [data], [tile], 64; cp.async.bulk.commit_group;"
#define STORED(how) "cp.async.bulk.wait_group" how ";"
#define PROXY "fence.proxy.async.shared::cta;"
#define USE_TILE "ld.shared.u32 x, [tile];"
#define FILL_TILE "st.shared.u32 [tile], 7;"
#define FETCH "cp.async.ca.shared.global [tile], [data], 4;"
#define CLUSTER_SYNC "barrier.cluster.arrive; barrier.cluster.wait;"
#define RELAXED_SYNC "barrier.cluster.arrive.relaxed; barrier.cluster.wait;"
#define IN_SECOND(variable) "mapa.shared::cluster.u32 peer, " variable ", 1;"
#define FILL_PEER BY(FIRST, IN_SECOND("tile") "st.shared::cluster.u32 [peer], 7;")
#define SIGNAL_PEER BY(FIRST, IN_SECOND("full") "mbarrier.arrive.shared::cluster.b64 _, [peer];")
#define MULTICAST BY(FIRST, "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [tile], [data], 64, [full], 7;")
#define IN_BLOCK(code) .parts = {{FIRST_BLOCK, INIT_BARRIERS SYNC code}}
#define IN_CLUSTER(code) .parts = {{EVERYONE, code}}, .is_cluster = true

{"cp.async", CLEAN, IN_BLOCK(LEADER(FETCH "cp.async.wait_all;") SYNC USE_TILE)},
{"cp.async with no wait", FINDING, .parts = {{FIRST, FETCH USE_TILE}}, .words = "cp.async.wait_group"},
{"cp.async in a pending group", FINDING, .parts = {{FIRST, FETCH "cp.async.commit_group; cp.async.wait_group 1;" USE_TILE}}},
{"cp.async waited for behind the barrier", FINDING, IN_BLOCK(LEADER(FETCH) SYNC "cp.async.wait_all;" USE_TILE)},
{"cp.async on an mbarrier", CLEAN, IN_BLOCK(LEADER(FETCH "cp.async.mbarrier.arrive.noinc.shared.b64 [full];") AWAIT("full") USE_TILE)},
{"cp.async on an mbarrier, in its group", CLEAN, IN_BLOCK(LEADER(FETCH "cp.async.mbarrier.arrive.shared.b64 [full]; cp.async.wait_all;" USE_TILE))},
{"cp.async on an mbarrier with no wait", FINDING, IN_BLOCK(LEADER(FETCH "cp.async.mbarrier.arrive.noinc.shared.b64 [full];" USE_TILE))},

{"mbarrier", CLEAN, IN_BLOCK(LEADER(FILL_TILE ARRIVE("full")) AWAIT("full") USE_TILE)},
{"mbarrier used before it is set up", FINDING, .parts = {{FIRST_BLOCK, INIT_BARRIERS BY(NEXT_WARP, ARRIVE("full"))}}},
{"two warps set one mbarrier up", CLEAN, .parts = {{FIRST_BLOCK, "mbarrier.init.shared.b64 [full], 1;"}}},
{"an arrival in an open phase", FINDING, IN_BLOCK(LEADER("mbarrier.expect_tx.shared.b64 [full], 16;" FILL_TILE ARRIVE("full"))
                                                  BY(NEXT_WARP, AWAIT_PHASE("full", "1") USE_TILE))},
{"relaxed arrival", FINDING, IN_BLOCK(LEADER(FILL_TILE "mbarrier.arrive.relaxed.cta.shared.b64 _, [full];") BY(NEXT_WARP, AWAIT("full") USE_TILE))},

{"bulk copy", CLEAN, IN_BLOCK(LEADER(LOAD) AWAIT("full") USE_TILE SYNC LEADER("mbarrier.inval.shared.b64 [full];"))},
{"one thread waits for a bulk copy", CLEAN, IN_BLOCK(LEADER(LOAD AWAIT("full")) SYNC USE_TILE)},
{"a barrier for the wait", FINDING, IN_BLOCK(LEADER(LOAD) SYNC USE_TILE AWAIT("full")), .words = "a wait on its mbarrier"},
{"the issuer reads early", FINDING, IN_BLOCK(LEADER(LOAD USE_TILE AWAIT("full")))},
{"too few bytes", FINDING, IN_BLOCK(LEADER(LOAD COPY_TO("tile+64") AWAIT("full") "ld.shared.u32 x, [tile+64];"))},
{"too many bytes", FINDING, IN_BLOCK(LEADER(EXPECT("80") COPY_TO("tile")) AWAIT("full")), .words = "16 bytes more than were copied"},
{"two copies to one place", FINDING, IN_BLOCK(LEADER(EXPECT("128") COPY_TO("tile") COPY_TO("tile") AWAIT("full")))},
{"source changed in flight", FINDING, IN_BLOCK(LEADER(LOAD WRITE AWAIT("full")))},
{"exit with a copy in flight", FINDING, IN_BLOCK(LEADER(LOAD)), .words = "when the block exits"},
{"a copy of an odd size", FINDING, IN_BLOCK(LEADER("cp.async.bulk.global.shared::cta.bulk_group [data], [tile], 24;")), .words = "no multiple of 16"},
{"refill", CLEAN, IN_BLOCK(LEADER(LOAD AWAIT("empty") LOAD AWAIT_PHASE("full", "1")) BY(NEXT_WARP, AWAIT("full") USE_TILE PROXY ARRIVE("empty")))},
{"refill with no fence", WARNING, IN_BLOCK(LEADER(LOAD AWAIT("empty") LOAD AWAIT_PHASE("full", "1")) BY(NEXT_WARP, AWAIT("full") USE_TILE ARRIVE("empty"))),
 .words = "fence.proxy.async"},
{"refill too early", FINDING, IN_BLOCK(LEADER(LOAD AWAIT("empty") LOAD AWAIT_PHASE("full", "1")) BY(NEXT_WARP, AWAIT("full") ARRIVE("empty") USE_TILE))},

{"fence, then barrier, then store", CLEAN, IN_BLOCK(BY(NEXT_WARP, FILL_TILE PROXY) SYNC LEADER(STORE STORED(".read 0") FILL_TILE))},
{"barrier, then fence, then store", CLEAN, IN_BLOCK(BY(NEXT_WARP, FILL_TILE) SYNC LEADER(PROXY STORE STORED(" 0") READ))},
{"store with no fence", FINDING, IN_BLOCK(BY(NEXT_WARP, FILL_TILE) SYNC LEADER(STORE STORED(" 0"))), .words = "fence.proxy.async is missing"},
{"padding beside cp.async", WARNING, IN_BLOCK(LEADER("st.shared.u32 [tile+4], 7;" FETCH "cp.async.mbarrier.arrive.shared.b64 [full];" ARRIVE("full"))
                                              BY(NEXT_WARP, AWAIT("full") STORE STORED(" 0"))), .words = "fence.proxy.async"},
{"another thread's fence", FINDING, IN_BLOCK(BY(NEXT_WARP, FILL_TILE) LEADER(PROXY) SYNC LEADER(STORE STORED(" 0")))},
{"a fence for the other space", FINDING, IN_BLOCK(LEADER(WRITE PROXY LOAD AWAIT("full")))},
{"a fence for global memory", CLEAN, IN_BLOCK(LEADER(WRITE "fence.proxy.async.global;" LOAD AWAIT("full")))},
{"tile reused during a store", FINDING, IN_BLOCK(LEADER(STORE STORED(".read 1") FILL_TILE STORED(" 0"))), .words = "wait_group.read"},
{"result read after the source", FINDING, IN_BLOCK(LEADER(FILL_TILE PROXY STORE STORED(".read 0") READ)), .words = "without .read"},
{"exit with a store in flight", WARNING, IN_BLOCK(LEADER(STORE)), .words = "when the block exits"},
{"stores of two blocks", FINDING, .parts = {{EVERYONE, LEADER("add.u32 x, b, 1; st.shared.u32 [tile], x;" PROXY STORE STORED(" 0"))}}},
{"stores of one value", WARNING, .parts = {{EVERYONE, LEADER(FILL_TILE PROXY STORE STORED(" 0"))}}, .words = "the same value"},
{"one store of a whole warp", CLEAN, .parts = {{FIRST_WARP, LEADER(FILL_TILE PROXY) SYNCWARP STORE STORED(" 0")}}},
{"reductions of two blocks", CLEAN, .parts = {{EVERYONE, LEADER(REDUCE STORED(" 0"))}}},

{"a peer's memory", CLEAN, IN_CLUSTER(CLUSTER_SYNC FILL_PEER CLUSTER_SYNC USE_TILE)},
{"a peer that may not have started", FINDING, IN_CLUSTER(SYNC FILL_PEER CLUSTER_SYNC), .words = "may not have started"},
{"a peer that may have exited", FINDING, IN_CLUSTER(CLUSTER_SYNC FILL_PEER), .words = "missing before its exit"},
{"relaxed barriers around a visit", CLEAN, IN_CLUSTER(RELAXED_SYNC FILL_PEER RELAXED_SYNC)},
{"a relaxed barrier for data", FINDING, IN_CLUSTER(CLUSTER_SYNC FILL_PEER RELAXED_SYNC USE_TILE), .words = "another block of its cluster"},
{"a fence before a relaxed barrier", CLEAN, IN_CLUSTER(CLUSTER_SYNC FILL_PEER "fence.acq_rel.cluster;" RELAXED_SYNC USE_TILE)},
{"an access between arrival and wait", FINDING, IN_CLUSTER(CLUSTER_SYNC "barrier.cluster.arrive;" FILL_PEER "barrier.cluster.wait;" USE_TILE CLUSTER_SYNC)},
{"a rank that the cluster lacks", FINDING, IN_CLUSTER("mapa.shared::cluster.u32 peer, tile, 3; ld.shared::cluster.u32 x, [peer];"), .words = "a cluster of 3 blocks lacks"},
{"a wait with no arrival", FINDING, IN_CLUSTER("barrier.cluster.wait;"), .words = "never arrive"},
{"a peer's mbarrier", CLEAN, IN_CLUSTER(INIT_BARRIERS "fence.mbarrier_init.release.cluster;" RELAXED_SYNC FILL_PEER SIGNAL_PEER
                                        BY(SECOND, AWAIT("full") USE_TILE))},
{"an arrival that no one awaits", FINDING, IN_CLUSTER(INIT_BARRIERS CLUSTER_SYNC SIGNAL_PEER), .words = "missing before its exit"},
{"multicast", CLEAN, IN_CLUSTER(INIT_BARRIERS CLUSTER_SYNC LEADER(EXPECT("64")) MULTICAST AWAIT("full") USE_TILE)},
{"multicast over a peer's reads", FINDING, IN_CLUSTER(INIT_BARRIERS CLUSTER_SYNC BY(SECOND, USE_TILE) LEADER(EXPECT("64")) MULTICAST AWAIT("full"))},
{"st.async", CLEAN, IN_CLUSTER(INIT_BARRIERS CLUSTER_SYNC BY(SECOND, EXPECT("4") AWAIT("full") USE_TILE)
                               BY(FIRST, IN_SECOND("tile") "mapa.shared::cluster.u32 y, full, 1;"
                                         "st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [peer], t, [y];"))},
{"cluster scope in a cluster", CLEAN, IN_CLUSTER(BY(FIRST, WRITE RAISE("release.cluster")) BY(SECOND, POLL("acquire.cluster") READ))},
{"block scope in a cluster", FINDING, IN_CLUSTER(CLUSTER_SYNC IN_SECOND("tile") "red.cta.shared::cluster.add.u32 [peer], 1;" CLUSTER_SYNC),
 .words = "block scope"},

{"a dependent launch", CLEAN, .parts = {{FIRST_BLOCK, LEADER("griddepcontrol.wait;") SYNC READ}}, .before = {WRITE}},
{"a read before the wait", FINDING, .parts = {{FIRST, READ "griddepcontrol.wait;"}}, .before = {WRITE}, .words = "griddepcontrol.wait"},
{"a write before the wait", FINDING, .parts = {{FIRST, WRITE "griddepcontrol.wait;"}}, .before = {READ}},
{"only some threads wait", FINDING, .parts = {{FIRST_BLOCK, "griddepcontrol.wait;" READ}, {THIRD, READ}}, .before = {WRITE}},
{"two launches back", CLEAN, .parts = {{FIRST, READ}}, .before = {WRITE, "griddepcontrol.wait; griddepcontrol.launch_dependents;"}},
{"two launches back, triggered early", FINDING, .parts = {{FIRST, READ}}, .before = {WRITE, "griddepcontrol.launch_dependents; griddepcontrol.wait;"}},
    // clang-format on

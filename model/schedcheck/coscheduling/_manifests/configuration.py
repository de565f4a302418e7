"""A KubeSchedulerConfiguration: the timers, and where the plugin is enabled."""

from collections.abc import Sequence

from attrs import frozen

from schedcheck.coscheduling._api.spec import MOST_SECONDS, Timers
from schedcheck.plugin.k8s import Field, Notes, closest, hint, shown

PLUGIN = "Coscheduling"
NEEDED_AT = ("queueSort", "preFilter", "reserve", "permit")

_TOP = """apiVersion kind metadata parallelism leaderElection clientConnection healthzBindAddress
    metricsBindAddress enableProfiling enableContentionProfiling percentageOfNodesToScore
    podInitialBackoffSeconds podMaxBackoffSeconds profiles extenders delayCacheUntilActive"""
_POINTS = """multiPoint preEnqueue queueSort preFilter filter postFilter preScore score reserve
    permit preBind bind postBind"""
_ARGS = """apiVersion kind permitWaitingTimeSeconds deniedPGExpirationTimeSeconds
    podGroupBackoffSeconds podGroupRejectPercentage kubeMaster kubeConfigPath"""
# They let through every pod that is read, or only choose among nodes, all of which are tried.
_IN_TREE = """DefaultBinder DefaultPreemption DynamicResources ImageLocality InterPodAffinity
    NodeAffinity NodeName NodePorts NodeResourcesBalancedAllocation NodeResourcesFit
    NodeUnschedulable NodeVolumeLimits PodTopologySpread PrioritySort SchedulingGates
    TaintToleration VolumeBinding VolumeRestrictions VolumeZone"""


@frozen
class Configuration:
    timers: Timers = Timers()  # noqa: RUF009
    post_filter: bool = True
    reject_percentage: int = 10
    preempts: bool = True


def bounded(field: Field, default: int, least: int = 1, most: int = MOST_SECONDS) -> int:
    if not least <= (value := field.integer(default)) <= most:
        raise field.error(f"must be from {least} to {most:,}, not {value}")
    return value


def _names(plugins: Field) -> list[str]:
    return [plugin.only("name weight")["name"].text() for plugin in plugins]


def _runs(plugins: Field, name: str, point: str, *, by_default: bool) -> bool:
    for each in (plugins[point], plugins["multiPoint"]):
        if name in _names(each["enabled"]):
            return True
        if {name, "*"} & set(_names(each["disabled"])):
            return False
    return by_default


def _profile(item: Field, scheduler_name: str) -> Field:
    profiles = list(item["profiles"]) or [Field(item.document, "profiles[0]", None)]
    for profile in profiles:
        profile.only("schedulerName plugins pluginConfig percentageOfNodesToScore")
    named = {profile["schedulerName"].text("default-scheduler"): profile for profile in profiles}
    if scheduler_name not in named:
        cause = f"none is for the pods' schedulerName, {shown(scheduler_name)}"
        raise item["profiles"].error(cause + hint(scheduler_name, named))
    return named[scheduler_name]


def _check_plugins(plugins: Field, notes: Notes) -> bool:
    """Whether the plugin's PostFilter is to run."""
    for point, lists in plugins.only(_POINTS).entries():
        for plugin in lists.only("enabled disabled")["enabled"]:
            name = plugin["name"].text()
            if name not in (PLUGIN, *_IN_TREE.split()) and point not in ("preScore", "score"):
                notes.refuse(plugin, f"the plugin {shown(name)}", "it does nothing")
    if not _runs(plugins, "NodeResourcesFit", "filter", by_default=True):
        notes.refuse(plugins, "scheduling without NodeResourcesFit", "it runs")
    missing = [at for at in NEEDED_AT if not _runs(plugins, PLUGIN, at, by_default=False)]
    if len(missing) == len(NEEDED_AT):
        notes.warn(plugins, f"{PLUGIN} is not enabled; only the release `default` describes that")
    elif missing:
        notes.refuse(plugins, f"{PLUGIN} without {' and '.join(missing)}", "all of it runs")
    return _runs(plugins, PLUGIN, "postFilter", by_default=len(missing) == len(NEEDED_AT))


def _arguments(profile: Field, notes: Notes) -> Field:
    found = Field(profile.document, f"{profile.path}.pluginConfig", None)
    for entry in profile["pluginConfig"]:
        name, args = entry.only("name args")["name"].text(), entry["args"]
        if name == PLUGIN:
            if found.present:
                raise entry.error(f"{PLUGIN} is configured twice")
            found = args.only(_ARGS)
        elif closest(name, [PLUGIN], 0.85):
            raise entry["name"].error(f"unknown plugin {shown(name)}; did you mean {PLUGIN}?")
        for key in ("ignoredResources", "ignoredResourceGroups", "addedAffinity"):
            if args[key].value:
                notes.refuse(args[key], key, "it is not set")
    return found


def read_configuration(items: Sequence[Field], scheduler_name: str, notes: Notes) -> Configuration:
    if not items:
        return Configuration()
    item, *others = items
    if others:
        raise others[0].error(f"give one configuration; the first is at {item.document.source}")
    if item.only(_TOP)["extenders"].value:
        notes.refuse(item["extenders"], "an extender", "it accepts every node")
    profile, default = _profile(item, scheduler_name), Timers()
    args = _arguments(profile, notes)
    initial = bounded(item["podInitialBackoffSeconds"], default.initial_backoff)
    timers = Timers(
        initial_backoff=initial,
        max_backoff=bounded(item["podMaxBackoffSeconds"], default.max_backoff, initial),
        permit_wait=bounded(args["permitWaitingTimeSeconds"], default.permit_wait),
        denied=bounded(args["deniedPGExpirationTimeSeconds"], default.denied),
        group_backoff=bounded(args["podGroupBackoffSeconds"], default.group_backoff, 0),
    )
    return Configuration(
        timers,
        _check_plugins(profile["plugins"], notes),
        bounded(args["podGroupRejectPercentage"], Configuration().reject_percentage, 0, 100),
        _runs(profile["plugins"], "DefaultPreemption", "postFilter", by_default=True),
    )

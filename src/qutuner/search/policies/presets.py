"""The policy of each preset."""

from qutuner.search.policies.interface import PolicyMaker
from qutuner.search.policies.learned import LearnedPolicy
from qutuner.search.policies.paper import PaperPolicy

POLICIES: dict[str, PolicyMaker] = {"default": LearnedPolicy, "paper": PaperPolicy}

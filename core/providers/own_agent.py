"""A user's own agent, named as `package.module:factory`."""

import importlib
import inspect
import re
import sys
from pathlib import Path

from casebench.core.providers.protocol import Provider
from casebench.data.errors import CasebenchError, InputError
from casebench.data.terms import option

OWN_AGENT_NAME = re.compile(r"\w+(\.\w+)*:\w+")


def load_own_agent(name: str, model: str | None) -> Provider:
    module_name, factory_name = name.split(":")
    # Last on the path, so that a file in the current directory cannot stand in for an installed package.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    importlib.invalidate_caches()
    try:
        factory = getattr(importlib.import_module(module_name), factory_name, None)
    except Exception as error:
        raise InputError(
            f"The provider {name}: importing {module_name} failed with {type(error).__name__}: {error}. "
            "The module must be installed, or be in the current directory."
        ) from error
    if not callable(factory):
        raise InputError(f"The provider {name}: {module_name} has no function or class called {factory_name}.")
    try:
        parameters = list(inspect.signature(factory).parameters.values())
        if model and not parameters:
            raise InputError(
                f"The provider {name}: {factory_name} takes no argument, so it cannot be given {option('model')}."
            )
        required = bool(parameters) and parameters[0].default is inspect.Parameter.empty
        provider: Provider = factory(model) if model or required else factory()
    except CasebenchError:
        raise
    except Exception as error:
        raise InputError(f"The provider {name}: {factory_name} failed with {type(error).__name__}: {error}.") from error
    if not callable(getattr(provider, "complete", None)):
        raise InputError(
            f"The provider {name}: {factory_name} returned {type(provider).__name__}. "
            "It must return an object with a complete(request) method."
        )
    return provider

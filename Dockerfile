FROM python:3.11-slim-bookworm

# The web process and the worker start a FalkorDB of their own for free-form Cypher.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 libssl3 \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /src
COPY . .
RUN pip install --no-cache-dir --constraint requirements.txt . \
    && useradd --create-home companymind \
    && install --directory --owner companymind /data

USER companymind
WORKDIR /data
ENV COMPANYMIND_DATA_DIR=/data HF_HOME=/data/models MALLOC_ARENA_MAX=2
EXPOSE 8000
CMD ["uvicorn", "companymind.asgi:application", "--host", "0.0.0.0", "--port", "8000", "--lifespan", "off"]

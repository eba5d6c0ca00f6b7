FROM python:3.11-slim
COPY . /src
RUN pip install --no-cache-dir --constraint /src/requirements.txt /src && rm -r /src \
    && useradd --create-home carpus && install -d -o carpus -m 700 /keys
USER carpus
ENV CARPUS_KEY_FILE=/keys/master.key
ENTRYPOINT ["carpus"]

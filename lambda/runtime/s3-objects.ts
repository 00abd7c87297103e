import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectVersionsCommand,
  PutObjectCommand,
  type S3Client,
  S3ServiceException,
} from '@aws-sdk/client-s3';
import type { ObjectStore } from './objects.ts';

const ContentType = 'application/json';

/** For the function that only archives, which then carries none of the other commands. */
export const s3Writer = (client: S3Client, Bucket: string): Pick<ObjectStore, 'put'> => ({
  async put(Key, Body, abortSignal) {
    await client.send(new PutObjectCommand({ Bucket, Key, Body, ContentType }), { abortSignal });
  },
});

const unless = (statuses: number[]) => (error: unknown) => {
  if (!(error instanceof S3ServiceException && statuses.includes(error.$metadata.httpStatusCode ?? 0))) throw error;
};

/** With `lockDays`, what `create` puts is under Object Lock for that long. */
export function s3Objects(client: S3Client, Bucket: string, lockDays?: number): ObjectStore {
  return {
    ...s3Writer(client, Bucket),
    async create(Key, Body) {
      const lock = lockDays && {
        ObjectLockMode: 'COMPLIANCE' as const,
        ObjectLockRetainUntilDate: new Date(Date.now() + lockDays * 86_400_000),
      };
      const command = new PutObjectCommand({ Bucket, Key, Body, ContentType, IfNoneMatch: '*', ...lock });
      return Boolean(await client.send(command).catch(unless([409, 412])));
    },
    async get(Key, VersionId) {
      const found = await client.send(new GetObjectCommand({ Bucket, Key, VersionId })).catch(unless([404]));
      return found?.Body?.transformToString();
    },
    async list(Prefix, after, MaxKeys) {
      // A page can hold nothing but deletion markers.
      for (let KeyMarker = after; ; ) {
        const { Versions = [], NextKeyMarker } = await client.send(
          new ListObjectVersionsCommand({ Bucket, Prefix, KeyMarker, MaxKeys }),
        );
        const newest = Versions.filter(({ Key }, index) => Key !== Versions[index - 1]?.Key);
        if (newest.length > 0 || !NextKeyMarker)
          return newest.map(({ Key = '', VersionId }) => ({ key: Key, version: VersionId }));
        KeyMarker = NextKeyMarker;
      }
    },
    async purge(Key, Body) {
      const kept =
        Body === undefined ? undefined : await client.send(new PutObjectCommand({ Bucket, Key, Body, ContentType }));
      const {
        Versions = [],
        DeleteMarkers = [],
        IsTruncated,
      } = await client.send(new ListObjectVersionsCommand({ Bucket, Prefix: Key }));
      // Only what is older, so that two purges at once cannot each remove what the other left.
      const own = Versions.filter((each) => each.Key === Key);
      const older = own.slice(own.findIndex(({ VersionId }) => VersionId === kept?.VersionId) + 1);
      const doomed =
        kept && older.length === own.length ? [] : [...older, ...DeleteMarkers.filter((each) => each.Key === Key)];
      for (const { VersionId } of doomed) await client.send(new DeleteObjectCommand({ Bucket, Key, VersionId }));
      if (IsTruncated && doomed.length > 0) await this.purge(Key, Body);
    },
  };
}
